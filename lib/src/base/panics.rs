//! What a bug does to a process. A release cannot unwind, as the tables and code for that are large.

/// From now on a panic is reported, and ends the process with `code`. In another thread it only stalls that thread,
/// which is waited for with a time limit.
pub fn report_with(report: impl Fn(String) + Send + Sync + 'static, code: i32) {
    let main = std::thread::current().id();
    std::panic::set_hook(Box::new(move |panic| {
        // Only where: the message may quote the user's text.
        let place = panic.location().map(ToString::to_string).unwrap_or_default();
        report(format!("internal error at {place}; please report it"));
        while std::thread::current().id() != main {
            std::thread::park();
        }
        std::process::exit(code);
    }));
}

#[cfg(test)]
mod tests {
    use std::process::Command;
    use std::time::Duration;

    #[test]
    fn a_panic_stalls_a_helper_and_ends_the_process_with_our_code() {
        if std::env::var_os("PANIC_NOW").is_some() {
            let (sender, reports) = std::sync::mpsc::channel();
            super::report_with(move |message| drop(sender.send(message)), 7);
            let helper = std::thread::spawn(|| panic!("a secret"));
            let message = reports.recv_timeout(Duration::from_secs(600)).unwrap_or_default();
            if message.starts_with("internal error at ") && !message.contains("secret") && !helper.is_finished() {
                panic!();
            }
            std::process::exit(1);
        }
        let mut again = Command::new(std::env::current_exe().unwrap());
        assert_eq!(again.arg("a_panic_stalls_a_helper").env("PANIC_NOW", "1").output().unwrap().status.code(), Some(7));
    }
}
