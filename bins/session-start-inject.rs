//! SessionStart, SubagentStart and PreCompact: gives the model the user's rules.

fn main() {
    tellonce_core::run_hook(tellonce_core::Hook::SessionStartInject);
}
