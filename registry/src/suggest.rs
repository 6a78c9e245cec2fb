/// The candidate that `word` is most likely a slip for.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let allowed = (word.chars().count() / 3).max(1);
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let cut_short = word.len() > 3 && candidate.starts_with(&word);
        if word.len().abs_diff(candidate.len()) > 16 {
            return usize::MAX;
        }
        let edits = strsim::osa_distance(&word, &candidate);
        if cut_short { edits.min(allowed) } else { edits }
    };
    let scored = candidates.into_iter().map(|candidate| (distance(candidate), candidate));
    scored.filter(|(edits, _)| *edits <= allowed).min_by_key(|(edits, _)| *edits).map(|(_, candidate)| candidate)
}

/// Whether `word` is one of the words in `list`, which are separated by spaces.
pub fn is_in(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|own| own == word)
}

/// Gives a name in lower case without its separators, so that `passwordHash` and `password_hash` are the same.
pub fn folded(name: &str) -> String {
    name.chars().filter(|letter| letter.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// Whether two names differ only by one letter that is left out, added or swapped with the next, as `adress` and `address`
/// do. This is stricter than [`nearest`], because it is used to refuse a name and not just to offer another.
pub fn is_a_slip(one: &str, other: &str) -> bool {
    // In shorter names, one letter more or less often makes another word.
    const LEAST_CHARS: usize = 5;
    let (one, other) = (folded(one), folded(other));
    let digits = |name: &str| name.chars().filter(char::is_ascii_digit).collect::<String>();
    let [length, other_length] = [&one, &other].map(|name| name.chars().count());
    let is_replaced = || length == other_length && strsim::levenshtein(&one, &other) == 1;
    length >= LEAST_CHARS
        && length.abs_diff(other_length) <= 1
        && strsim::osa_distance(&one, &other) == 1
        && digits(&one) == digits(&other)
        && !is_replaced()
}
