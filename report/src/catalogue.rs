use skillflow_registry::{Catalogue, Effect, Field, SkillSpec};

use crate::text::{FAINT, STRONG, inert, lines, paint};

fn effect(spec: &SkillSpec) -> &'static str {
    match spec.effect {
        Effect::Read => "read",
        Effect::Write => "write",
    }
}

pub fn skill_list(catalogue: &Catalogue) -> String {
    let names: Vec<_> = catalogue.specs().map(|spec| catalogue.canonical_name(spec)).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or_default();
    let row = |(name, spec): (&String, &SkillSpec)| {
        let summary = inert(spec.description.lines().next().unwrap_or_default());
        format!(
            "{}  {}  {summary}",
            paint(STRONG, format!("{name:<width$}")),
            paint(FAINT, format!("{:<5}", effect(spec)))
        )
    };
    lines(names.iter().zip(catalogue.specs()).map(row).collect())
}

pub fn skill_details(spec: &SkillSpec, catalogue: &Catalogue) -> String {
    let mut shown = vec![format!("{} {}", paint(STRONG, spec.qualified_name()), paint(FAINT, effect(spec)))];
    shown.extend(spec.description.lines().map(inert));
    let facts = [
        ("group", spec.group.clone().unwrap_or_default()),
        ("also called", spec.aliases.join(", ")),
        ("phrases", spec.phrases.join(", ")),
        ("exactly one of", spec.one_of.join(", ")),
        (
            "success",
            spec.success
                .as_ref()
                .map(|success| format!("{} is {}", success.field, success.expected))
                .unwrap_or_default(),
        ),
    ];
    shown.extend(
        facts
            .iter()
            .filter(|(_, fact)| !fact.is_empty())
            .map(|(name, fact)| format!("{}: {}", paint(FAINT, name), inert(fact))),
    );
    shown.push(paint(STRONG, "inputs"));
    for input in spec.inputs() {
        let mut notes = vec![type_of(&input)];
        notes.extend(
            input
                .shape
                .keyword("default")
                .map(|value| format!("default {value}"))
                .or((!input.required).then(|| "optional".into())),
        );
        notes.extend(input.shape.aliases().iter().map(|alias| format!("also `{alias}`")));
        let producers = input.shape.entity().map(|entity| catalogue.producers(entity)).unwrap_or_default();
        let producers: Vec<_> = producers.iter().map(|producer| catalogue.canonical_name(producer)).collect();
        notes.extend((!producers.is_empty()).then(|| format!("from {}", producers.join(" or "))));
        shown.push(field_line(&input, &notes.join(", ")));
    }
    shown.push(paint(STRONG, "output"));
    shown.extend(spec.output().fields().iter().map(|output| field_line(output, &type_of(output))));
    if spec.output().fields().is_empty() {
        shown.push(inert(format!("  {}", type_of(&Field { name: "", shape: spec.output(), required: true }))));
    }
    lines(shown)
}

fn field_line(field: &Field, notes: &str) -> String {
    let description =
        field.shape.description().lines().next().map(|line| format!("  {}", paint(FAINT, line))).unwrap_or_default();
    format!("  {}: {}{description}", inert(field.name), inert(notes))
}

fn type_of(field: &Field) -> String {
    let choices: Vec<_> = field.shape.choices().iter().map(|choice| choice.value.to_string()).collect();
    let types: Vec<_> = field.shape.types().iter().map(ToString::to_string).collect();
    let listed =
        [choices, types].into_iter().find(|names| !names.is_empty()).map_or("any".into(), |names| names.join(" | "));
    field.shape.entity().map_or(listed, str::to_owned)
}
