//! PostToolUse and PostToolUseFailure: notes what ran and what was edited.

fn main() {
    tellonce_core::run_hook(tellonce_core::Hook::ObserveTool);
}
