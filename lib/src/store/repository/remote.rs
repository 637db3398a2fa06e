//! A repository's remote, from its configuration.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::Repository;
use super::answers::Question;
use crate::action::absolute;
use crate::base::environment::Environment;

const KEYS: &str = r"^(remote\..*\.url|url\..*\.insteadof|include.*\.path)$";

/// `origin`, or else the first remote, as `host/owner/name`.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Remote {
    pub name: String,
    /// Before any `insteadOf`.
    pub as_written: String,
}

/// A key as git prints it, and its value.
type Setting = (String, String);

impl Repository {
    /// The error has what the repository's own file says. [`super::unanswered`] tells why git could not be asked.
    pub fn remote(&self, env: &Environment) -> Result<Option<Remote>, Option<Remote>> {
        let (own, users) = (self.common_dir.join("config"), users_files(env));
        let read = |path: &PathBuf| String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned();
        let config = read(&own);
        let (urls, is_plain) = urls_in(&config);
        let as_read = self.choose(&urls);
        let is_silent = |text: String| !["[include", "[url", "[remote "].iter().any(|it| text.contains(it));
        if is_plain && users.iter().all(|path| is_silent(read(path).to_lowercase())) {
            return Ok(as_read);
        }
        let question = Question {
            about: "remote",
            git_dir: &self.common_dir,
            arguments: &["config", "--null", "--show-origin", "--get-regexp", KEYS],
            consequence: "the rules of its project may not be found",
        };
        let answer = |output: &str, sources: &mut _| self.choose(&self.settings_in(output, env, sources));
        question.ask(env, users.into_iter().chain([own]).collect(), answer).map_err(|_| as_read)
    }

    /// Notes the files that they came from, and those that they would if they existed or a condition held.
    fn settings_in(&self, output: &str, env: &Environment, sources: &mut BTreeSet<PathBuf>) -> Vec<Setting> {
        let (mut fields, mut settings) = (output.split('\0'), Vec::new());
        while let (Some(origin), Some(setting)) = (fields.next(), fields.next()) {
            let (key, value) = setting.split_once('\n').unwrap_or((setting, ""));
            let file = origin.strip_prefix("file:").map(|path| self.common_dir.join(path));
            if key.starts_with("include") {
                let in_home = value.strip_prefix("~/").zip(env.user_home().ok()).map(|(rest, home)| home.join(rest));
                sources.extend(in_home.or_else(|| Some(file.as_ref()?.parent()?.join(value))));
            }
            if key.starts_with("includeif.onbranch:") {
                sources.extend(["HEAD", "reftable/tables.list"].map(|name| self.common_dir.join(name)));
            }
            sources.extend(file);
            settings.push((key.to_owned(), value.to_owned()));
        }
        settings
    }

    fn choose(&self, settings: &[Setting]) -> Option<Remote> {
        let mut urls = settings.iter().filter(|(key, url)| key.starts_with("remote.") && !url.is_empty());
        let (_, url) = urls.clone().find(|(key, _)| key == "remote.origin.url").or_else(|| urls.next())?;
        let rewrite = |(key, prefix): &Setting| {
            Some((key.strip_prefix("url.")?.strip_suffix(".insteadof")?.to_owned(), url.strip_prefix(prefix)?))
        };
        let by_longest_prefix = settings.iter().filter_map(rewrite).min_by_key(|(_, rest)| rest.len());
        let rewritten = by_longest_prefix.map_or_else(|| url.clone(), |(base, rest)| base + rest);
        let [name, as_written] = [&rewritten, url].map(|url| name_of(url, self.main_path()));
        Some(Remote { name, as_written })
    }
}

/// The configuration that holds for all of a user's repositories.
fn users_files(env: &Environment) -> Vec<PathBuf> {
    let home = env.user_home().ok();
    let xdg = env.var("XDG_CONFIG_HOME").map(PathBuf::from).or_else(|| Some(home.as_ref()?.join(".config")));
    let global = match env.var("GIT_CONFIG_GLOBAL") {
        Some(path) => [Some(path.into()), None],
        None => [home.map(|home| home.join(".gitconfig")), xdg.map(|folder| folder.join("git/config"))],
    };
    global.into_iter().flatten().chain([env.var("GIT_CONFIG_SYSTEM").unwrap_or("/etc/gitconfig").into()]).collect()
}

/// The remotes' addresses, and whether the file is so plain that git would find the same.
fn urls_in(config: &str) -> (Vec<Setting>, bool) {
    let (mut urls, mut remote, mut is_plain) = (Vec::new(), None, true);
    for line in config.lines().map(str::trim) {
        if let Some(header) = line.strip_prefix('[') {
            remote = header.strip_prefix("remote \"").and_then(|rest| rest.strip_suffix("\"]"));
            let section = header.to_ascii_lowercase();
            is_plain &= remote.is_some() || !["remote", "include", "url"].iter().any(|it| section.starts_with(it));
        } else if let Some((remote, (key, url))) = remote.zip(line.split_once('='))
            && key.trim().eq_ignore_ascii_case("url")
        {
            is_plain &= !url.contains(['"', '#', ';', '\\']);
            urls.push((format!("remote.{remote}.url"), url.trim().trim_matches('"').to_owned()));
        }
    }
    (urls, is_plain)
}

fn name_of(url: &str, repository: &Path) -> String {
    if url.starts_with('.') { normalised(&absolute(repository, url).to_string_lossy()) } else { normalised(url) }
}

/// The same for every way to spell a remote, and free of any credential.
fn normalised(url: &str) -> String {
    let (has_scheme, rest) = url.split_once("://").map_or((false, url), |(_, rest)| (true, rest));
    let (authority, path) =
        rest.split_once(if has_scheme || rest.starts_with('/') { '/' } else { ':' }).unwrap_or(("", rest));
    let host = authority.rsplit('@').next().unwrap_or_default().split(':').next().unwrap_or_default();
    format!("{host}/{}", path.trim_matches('/').trim_end_matches(".git").trim_end_matches('/')).to_lowercase()
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_spelling_of_a_remote_is_one() {
        let urls = [
            "git@Example.com:acme/shop.git",
            "https://me:pw@example.com/Acme/shop/",
            "ssh://git@example.com:22/acme/shop.git",
            "example.com:/acme/shop",
        ];
        assert_eq!(urls.map(super::normalised), ["example.com/acme/shop"; 4]);
        assert_eq!(["/srv/shop.git", "file:///srv/shop/.git"].map(super::normalised), ["/srv/shop"; 2]);
    }
}
