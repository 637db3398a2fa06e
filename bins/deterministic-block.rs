//! PreToolUse and Stop: the verdict on a tool call or a reply.

fn main() {
    tellonce_core::run_hook(tellonce_core::Hook::DeterministicBlock);
}
