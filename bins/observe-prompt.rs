//! UserPromptSubmit: notices, records and confirms what the user said.

fn main() {
    tellonce_core::run_hook(tellonce_core::Hook::ObservePrompt);
}
