//! Finds the project of a checkout that is new, has moved, or has another remote than it had.

use super::Store;
use super::checkout::Checkout;
use super::project::{folder_of, forwarded, key_of};
use crate::base::environment::Environment;

#[derive(Clone, Debug, Default)]
pub struct Standing {
    /// What was recorded of the checkout before.
    pub earlier: Option<Checkout>,
    /// Where its memory is until it is settled.
    pub key: String,
    pub wanted_key: String,
    /// Other checkouts stay under `key`, so its rules are copied and not moved.
    pub leaves_a_copy: bool,
    /// For the user, if it parts from other checkouts.
    pub news: Option<String>,
}

impl Standing {
    pub fn unchanged(store: &Store, recorded: Checkout) -> Self {
        let key = forwarded(store, &recorded.key);
        Self { earlier: Some(recorded), wanted_key: key.clone(), key, ..Self::default() }
    }

    pub fn find(store: &Store, env: &Environment, current: &Checkout, remote_as_written: Option<String>) -> Self {
        let all = Checkout::all(store);
        let earlier = all.iter().find(|it| it.is(current)).or_else(|| current.earlier(&all));
        // Only what a copy has too ties it to a checkout that is elsewhere now, so another remote is another project.
        let is_new_copy = |it: &Checkout| {
            it.path != current.path
                && it.born != current.born
                && it.remote.is_some()
                && it.remote != current.remote
                && !current.shares_a_folder(it)
        };
        let earlier = earlier.filter(|it| !is_new_copy(it));
        let others: Vec<&Checkout> = all.iter().filter(|it| earlier.is_none_or(|earlier| !it.is(earlier))).collect();
        // A copy was opened first, while the original was nowhere to be found.
        let is_taken = |key: &str| {
            current.remote.is_none()
                && others.iter().any(|it| it.key == key && it.remote.is_none() && it.is_repository() && it.is_present())
        };
        let wanted_key = match earlier {
            Some(earlier) if earlier.remote == current.remote && !is_taken(&earlier.key) => earlier.key.clone(),
            _ => key_for(store, env, current, earlier, &others),
        };
        let Some(earlier) = earlier else {
            // Rules may have come under that name from a machine on which git does not rewrite it.
            let unrewritten = remote_as_written.filter(|it| Some(it) != current.remote.as_ref());
            let has_rules = |key: &String| folder_of(store, key).join("memory").is_dir();
            let key = unrewritten.map(|it| key_of(&it, 0)).filter(has_rules).unwrap_or_else(|| wanted_key.clone());
            return Self { key, wanted_key, ..Self::default() };
        };
        let stays = |other: &&Checkout| {
            wanted_key != earlier.key
                && other.key == earlier.key
                && other.is_present()
                && (current.remote.is_none() || other.remote_now(env) != current.remote)
        };
        let staying: Vec<&Checkout> = others.into_iter().filter(stays).collect();
        // The project goes with its oldest checkout. Only other clones go along, as the remote may have been renamed.
        let older = staying.iter().find(|other| other.born <= earlier.born);
        let parted =
            older.or_else(|| staying.iter().find(|it| current.remote.is_none() || !it.is_cloned_apart(current)));
        let cause = if earlier.remote == current.remote { " was copied" } else { "'s remote has changed" };
        let news = parted.map(|other| {
            format!(
                "this checkout{cause}, so it is no longer one project with {}, which keeps {}. \
                 They are one again if that is given the same remote.",
                other.path.display(),
                if older.is_some() { "the rules" } else { "a copy of the rules" }
            )
        });
        let key = if older.is_some() { &wanted_key } else { &earlier.key }.clone();
        Self { earlier: Some(earlier.clone()), key, wanted_key, leaves_a_copy: parted.is_some(), news }
    }
}

/// That of the other checkouts of its remote. Else one made of its remote or its path, and not that of a project
/// which had those before.
fn key_for(
    store: &Store,
    env: &Environment,
    current: &Checkout,
    earlier: Option<&Checkout>,
    others: &[&Checkout],
) -> String {
    let Checkout { remote, path, .. } = current;
    let is_sibling = |it: &&&Checkout| remote.is_some() && it.remote == *remote && it.remote_now(env) == *remote;
    if let Some(sibling) = others.iter().find(is_sibling) {
        return sibling.key.clone();
    }
    let is_free = |key: &String| {
        let now = forwarded(store, key);
        (now == *key || earlier.is_some_and(|earlier| earlier.key == now))
            && (remote.is_some() || !others.iter().any(|other| other.remote.is_none() && other.key == *key))
    };
    let identity = remote.clone().unwrap_or_else(|| path.to_string_lossy().into_owned());
    (0..).map(|generation| key_of(&identity, generation)).find(is_free).unwrap_or_default()
}
