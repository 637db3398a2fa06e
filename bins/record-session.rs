//! Stop, SessionEnd: keeps the session's summary and what the turn taught.

fn main() {
    tellonce_core::run_hook(tellonce_core::Hook::RecordSession);
}
