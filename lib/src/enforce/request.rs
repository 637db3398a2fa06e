//! The ways of asking for a change to tellonce that only chat has, and that the guard must let through.
//!
//! `notice` finds the requests that name what they are about. These point at it, or agree to it.

const SKILL_NAMES: [&str; 3] = ["/tellonce:tellonce", "/tellonce", "$tellonce"];
const LONGEST_REQUEST_BYTES: usize = 120;

const CHANGES: &str = "forget drop delete remove archive retire disable dismiss supersede replace replaces undo \
    warn switch off stop mode modo olvida olvidar quita quitar borra borrar elimina eliminar descarta reemplaza \
    忘掉 忘了 删掉 删除 删了 去掉 归档 停用 替换 模式";
/// Not "it" or "that", which mostly point at the work.
const TARGETS: &str = "first second third fourth fifth last one ones both replaces observe blocking \
    primera segunda tercera última ambas reemplaza 第 最后 两条 观察";
const OTHERS: &str = "the it that this those them old new rule rules number and to go use back turn make only just \
    please now yes ok okay can could you let s of too me watch la las el a y regla cambia usa por favor sí \
    一 二 三 四 五 条 个 把 请 吧 都 和 用";

/// What the user typed after calling our skill by its name, which is their own message and no other command's.
pub fn without_skill_name(prompt: &str) -> &str {
    let rest = SKILL_NAMES.iter().find_map(|name| prompt.strip_prefix(name)?.strip_prefix(char::is_whitespace));
    rest.unwrap_or(prompt)
}

/// "Forget the second one", "dismiss p1", "observe mode, please". One word about anything else, and it is not.
pub fn points_at_a_change(message: &str) -> bool {
    if message.len() > LONGEST_REQUEST_BYTES {
        return false;
    }
    let is_number = |word: &str| word.strip_prefix('p').unwrap_or(word).parse::<u32>().is_ok();
    let is_target = |word: &str| is_in(TARGETS, word) || is_number(word);
    let words = words(message);
    words.iter().any(|word| is_in(CHANGES, word))
        && words.iter().any(|word| is_target(word))
        && words.iter().all(|word| is_in(CHANGES, word) || is_target(word) || is_in(OTHERS, word))
}

/// Whether a reply names a rule and ends by asking whether to change something, so that a "yes" asks for that.
pub fn proposes_a_change(reply: &str) -> bool {
    let last_line = reply.trim_end().lines().next_back().unwrap_or_default();
    let mut names = reply.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '-');
    last_line.contains(['?', '？'])
        && names.any(crate::notice::is_rule_id)
        && words(&crate::text::clip(last_line, 600)).iter().any(|word| is_in(CHANGES, word))
}

fn is_in(list: &str, word: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

fn words(text: &str) -> Vec<String> {
    // Chinese has no spaces, so its listed words are given some.
    let listed = [CHANGES, TARGETS, OTHERS].into_iter().flat_map(|list| list.split(' '));
    let chinese = listed.filter(|word| word.starts_with(crate::text::is_han) && text.contains(word));
    let spaced = chinese.fold(text.to_lowercase(), |text, word| text.replace(word, &format!(" {word} ")));
    spaced.split(|letter: char| !letter.is_alphanumeric()).filter(|word| !word.is_empty()).map(String::from).collect()
}
