//! The GET operations that `init` and `doctor` may try by themselves. Some services act on a GET, so the name has to be harmless too.

use heck::ToSnakeCase;
use skillflow_connectors::slots;
use skillflow_registry::{Effect, Skill, is_in};

/// Words that name an action, wherever they are in a path or a name.
const ACTIONS: &str = "logout login signout signin logoff logon delete remove reset setup install uninstall shutdown restart \
    reboot start stop kill run exec execute trigger sync refresh reload rebuild reindex init initialize clear flush purge \
    clean cleanup prune send resend generate regenerate create add update upgrade migrate backup restore export import \
    verify confirm cancel enable disable activate deactivate lock unlock pause resume rotate revoke renew scan seed \
    subscribe unsubscribe authorize callback watch stream";
/// The last parts of paths that usually describe the caller.
const OF_THE_CALLER: [&str; 5] = ["me", "user", "whoami", "account", "profile"];
/// The last parts of paths that usually answer anybody.
const PUBLIC: [&str; 3] = ["version", "health", "ping"];

pub(crate) struct SafeRead<'s> {
    pub path: String,
    pub skill: &'s dyn Skill,
}

impl SafeRead<'_> {
    /// The path with a made-up id in each of its slots.
    pub fn filled(&self) -> String {
        slots(&self.path).fold(self.path.clone(), |filled, slot| filled.replace(&format!("{{{slot}}}"), "1"))
    }

    pub fn needs_no_input(&self) -> bool {
        self.skill.spec().inputs().iter().all(|input| !input.required)
    }

    /// The less this is, the likelier the read succeeds for a user and is refused to a guest.
    fn rank(&self) -> impl Ord + use<> {
        let last = self.path.trim_end_matches('/').rsplit('/').next().unwrap_or_default();
        let is_a_list = last.ends_with('s') && !self.path.contains("admin");
        let kind = OF_THE_CALLER.iter().position(|word| *word == last).unwrap_or(match is_a_list {
            true => OF_THE_CALLER.len(),
            false => OF_THE_CALLER.len() + 1 + usize::from(!PUBLIC.contains(&last)),
        });
        (!self.needs_no_input(), !self.skill.spec().needs_credentials, kind, slots(&self.path).count(), self.path.len())
    }
}

/// Those that are likeliest to need credentials and no input come first.
pub(crate) fn safe_reads<'s>(skills: impl Iterator<Item = &'s dyn Skill>) -> Vec<SafeRead<'s>> {
    let read = |skill: &'s dyn Skill| {
        let (path, spec) = (skill.operation()?.strip_prefix("GET ")?.to_owned(), skill.spec());
        let verb = spec.description.split_whitespace().next().unwrap_or_default();
        let words = format!("{path} {} {verb} {}", spec.name, verb.trim_end_matches('s')).to_snake_case();
        let words: Vec<_> = words.split('_').collect();
        // An action may be spelt as two words, as in `log-out`.
        let acts = words.iter().any(|word| is_in(ACTIONS, word))
            || words.windows(2).any(|pair| is_in(ACTIONS, &pair.concat()));
        (spec.effect == Effect::Read && !acts).then_some(SafeRead { path, skill })
    };
    let mut reads: Vec<_> = skills.filter_map(read).collect();
    reads.sort_by_cached_key(SafeRead::rank);
    reads
}
