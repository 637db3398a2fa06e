//! Stop: makes sure that the turn has been observed.

fn main() {
    tellonce_core::run_hook(tellonce_core::Hook::CheckObservationLog);
}
