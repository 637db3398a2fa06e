//! Stop: queues the signals that never became rules.

fn main() {
    tellonce_core::run_hook(tellonce_core::Hook::PendingPromote);
}
