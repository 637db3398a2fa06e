//! Stop: logs what the reply was like.

fn main() {
    tellonce_core::run_hook(tellonce_core::Hook::VerifyCompliance);
}
