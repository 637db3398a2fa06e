//! Stop: hands the turn to the judge, which runs in the background.

fn main() {
    tellonce_core::run_hook(tellonce_core::Hook::ShadowJudge);
}
