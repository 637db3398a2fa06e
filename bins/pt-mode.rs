//! Shows and switches the mode.

fn main() -> std::process::ExitCode {
    tellonce_core::base::sibling::hand_over("pt-mode")
}
