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
