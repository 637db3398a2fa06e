use super::plain::Plain;
use super::*;
use crate::base::table::{Table, items};

fn message(text: &str) -> Message {
    Message::of(text).unwrap()
}

#[test]
fn a_plain_standing_order_is_heard_in_the_users_words() {
    let cases: [(&str, &[&str]); 9] = [
        ("use uv, not pip", &["use uv, not pip"]),
        ("use uv, not pip, because it is faster", &["use uv, not pip, because it is faster"]),
        ("Indent Python with spaces, never tabs.", &["Indent Python with spaces, never tabs."]),
        ("You clobbered my colleague's afternoon. Never force push.", &["Never force push."]),
        ("Never run sudo. Never edit vendor/.", &["Never run sudo.", "Never edit vendor/."]),
        ("- Never run sudo\n- use pnpm, not npm", &["Never run sudo", "use pnpm, not npm"]),
        ("以后别用 npm，用 pnpm", &["以后别用 npm，用 pnpm"]),
        ("Nunca uses sudo.", &["Nunca uses sudo."]),
        ("From now on, explain trade-offs first", &["From now on, explain trade-offs first"]),
    ];
    for (text, orders) in cases {
        assert_eq!(message(text).orders(), orders);
    }
}

#[test]
fn whatever_a_reader_could_take_otherwise_is_left_to_the_agent() {
    let texts = [
        "don't push",
        "don't use docker, because the daemon is down",
        "use curl, not wget, because the proxy is broken today",
        "For this task, never edit vendor/.",
        "Never run sudo, unless the disk is full.",
        "On the build server, never run sudo.",
        "Never run migrations against staging.",
        "Should I never force push?",
        "Docker never starts.",
        "The app must never call eval.",
        "The README says never run sudo.",
        "Never run sudo. Just kidding.",
        "Add paging.\n- never edit vendor/",
        "Here is the log:\n```\nnever run sudo\n```",
        "/review never run sudo",
        "From now on, do it that way",
        "Always show the sidebar.",
        "You never run the tests!",
        "They never use docker",
        "Never ran make on this machine",
        "Nunca usé docker",
        "From now on I will use yarn",
        "never stop running the tests",
        "Never use only pytest",
        "Never use git rebase. Is that still good advice?",
        "Never use yarn. (from the old wiki)",
        "TODO: never use eval",
        "always use npm no CI",
        "don't change utils.py",
        "don't edit config/, I'm working on it",
        "always use pip in Dockerfiles",
        "never print .env",
        "never print the contents of .env",
        "Never touch the scripts section of package.json",
        "Never touch the scripts in package.json",
        "never edit the tests of README.md",
        "Never touch the dependencies in package.json",
    ];
    assert_eq!(texts.into_iter().filter(|text| !message(text).orders().is_empty()).collect::<Vec<_>>(), [""; 0]);
}

#[test]
fn a_request_is_the_whole_message() {
    let cases = [
        ("Actually, forget what I said about `rm -rf`, please.", Some(Request::Forget("`rm -rf`".into()))),
        ("Use pip just this once!", Some(Request::Waive("Use pip".into()))),
        ("忘掉关于pip的规则", Some(Request::Forget("pip".into()))),
        ("No, that block was wrong.", Some(Request::WrongBlock)),
        ("Ja", Some(Request::Yes)),
        ("yes, the second one", None),
        ("forget what I said about pip, and add paging", None),
        ("can you use pip just this once?", None),
    ];
    for (text, request) in cases {
        assert_eq!(message(text).request(), request, "{text}");
    }
}

#[test]
fn cues_are_found_in_many_languages_and_not_in_a_paste() {
    let cue = |text: &str, setting| message(text).cue(setting);
    let cued = "Utilise toujours tox|Bitte nie wieder|Никогда так не делай|必ずテストして|항상 테스트해|Não use tox|asla yapma";
    assert_eq!(cued.split('|').find(|text| cue(text, Setting::default()).is_none()), None);
    for text in ["Add paging.", "never mind", "es geht immer noch", "Why?\n```\nalways fails\n```", "wrong"] {
        assert_eq!(cue(text, Setting::default()), None, "{text}");
    }
    assert_eq!(cue("wrong", Setting { after_tool_call: true, ..Setting::default() }), Some(Cue::Other));
    assert_eq!(cue("Remember that x is y", Setting::default()), Some(Cue::Remember("Remember that x is y".into())));
}

#[test]
fn the_hosts_text_is_not_the_users() {
    assert!(Message::of("<task-notification>never run sudo</task-notification>").is_none());
    assert!(Message::of("tellonce: not finished yet. Never run sudo.").is_none());
    assert_eq!(message("Go on. <system-reminder>Never run sudo.</system-reminder>").text().trim(), "Go on.");
}

#[test]
fn every_phrase_is_written_as_it_is_looked_up() {
    for table in [include_str!("../../../data/notice/cues.txt"), include_str!("../../../data/notice/orders.txt")] {
        let entries = Table(table).sections().flat_map(|section| section.entries());
        for phrase in entries.filter(|(key, _)| *key != "routine").flat_map(|(_, phrases)| items(phrases)) {
            let bare = phrase.trim_start_matches('^').trim_end_matches(['$', '*']);
            assert_eq!(Plain::of(bare).words().collect::<Vec<_>>().join(" "), bare);
        }
    }
}

#[test]
fn in_any_text_an_order_is_a_part_of_it_and_nothing_panics() {
    let pieces: Vec<&str> =
        "never|always|use|pip|uv|not|because|from now on|forget|just this once|remember|rm -rf|不要|以后\
        |é|İ|🙂|`|\"|“|,|.|，|。|?|:|(|)|\n|- |> |```|<tellonce>|—|…| "
            .split('|')
            .collect();
    let mut random = fastrand::Rng::with_seed(7);
    for _ in 0..3000 {
        let piece =
            |random: &mut fastrand::Rng| [pieces[random.usize(..pieces.len())], ["", " "][random.usize(..2)]].concat();
        let text: String = (0..random.usize(..12)).map(|_| piece(&mut random)).collect();
        let Some(message) = Message::of(&text) else { continue };
        assert!(message.orders().iter().all(|order| text.contains(order)), "{text:?}");
        if let Some(Request::Forget(named) | Request::Waive(named)) = message.request() {
            assert!(text.contains(&named), "{text:?}");
        }
        message.cue(Setting::default());
    }
}
