//! Gherkin's keywords, in the languages that are read.

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keyword {
    Feature,
    Rule,
    Background,
    Scenario,
    Examples,
    Given,
    When,
    Then,
    And,
}

pub(super) struct Language(&'static str);

/// The keywords in the order of [`Keyword`]. A space ends one that must be followed by a space.
const LANGUAGES: [(&str, &str); 7] = [
    (
        "en",
        "Feature|Business Need|Ability;Rule;Background;Scenario|Example|Scenario Outline|Scenario Template;Examples|Scenarios;\
         Given ;When ;Then ;And |But ",
    ),
    (
        "zh",
        "功能;规则|Rule;背景;场景|剧本|场景大纲|剧本大纲|場景|劇本|場景大綱|劇本大綱;例子|示例;假如|假设|假定|假設;当|當;那么|那麼;而且|并且|同时|但是|並且|同時",
    ),
    (
        "fr",
        "Fonctionnalité;Règle;Contexte;Exemple|Scénario|Plan du scénario|Plan du Scénario;Exemples;Soit |Sachant |Sachant que |\
         Sachant qu'|Etant donné |Etant donné que |Etant donné qu'|Étant donné |Étant donné que |Étant donné qu';Quand |Lorsque |\
         Lorsqu';Alors |Donc ;Et |Et que |Et qu'|Mais |Mais que |Mais qu'",
    ),
    ("no", "Egenskap;Regel;Bakgrunn;Eksempel|Scenario|Scenariomal|Abstrakt Scenario;Eksempler;Gitt ;Når ;Så ;Og |Men "),
    (
        "ht",
        "Karakteristik|Mak|Fonksyonalite;Rule;Kontèks|Istorik;Senaryo|Plan senaryo;Egzanp;Sipoze |Sipoze ke ;Lè |Le ;\
         Lè sa a |Le sa a ;Ak |Epi |E |Men ",
    ),
    ("em", "📚;Rule;💤;🥒|📕|📖;📓;😐;🎬;🙏;😂|😔"),
    ("en-lol", "OH HAI;Rule;B4;MISHUN|MISHUN SRSLY;EXAMPLZ;I CAN HAZ ;WEN ;DEN ;AN |BUT "),
];

impl Language {
    pub fn named(code: &str) -> Result<Self, String> {
        let known = LANGUAGES.iter().find(|(own, _)| *own == if code.starts_with("zh") { "zh" } else { code });
        known
            .map(|(_, keywords)| Self(keywords))
            .ok_or(format!("the language `{code}` is not read; write in en or zh-CN"))
    }

    /// The longest keyword that starts the line, and the rest. A Chinese keyboard gives a full-width colon.
    pub fn split<'l>(&self, line: &'l str) -> Option<(Keyword, &'l str)> {
        use Keyword::*;
        let kinds = [Feature, Rule, Background, Scenario, Examples, Given, When, Then, And];
        let all = kinds
            .into_iter()
            .zip(self.0.split(';'))
            .flat_map(|(kind, words)| words.split('|').map(move |word| (kind, word)));
        let found = all.chain([(And, "* ")]).filter_map(|(kind, word)| {
            let rest = line.strip_prefix(word)?;
            Some((kind, if matches!(kind, Given | When | Then | And) { rest } else { rest.strip_prefix([':', '：'])? }))
        });
        found.min_by_key(|(_, rest)| rest.len()).map(|(kind, rest)| (kind, rest.trim()))
    }
}
