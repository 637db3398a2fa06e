//! Status at a glance.

fn main() -> std::process::ExitCode {
    tellonce_core::base::sibling::hand_over("dashboard")
}
