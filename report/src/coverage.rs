use skillflow_project::{Coverage, Share};
use skillflow_registry::plain;

use crate::text::{FAINT, STRONG, inert, lines, paint};

pub fn coverage(coverage: &Coverage) -> String {
    let title = |name, share: &Share| {
        let rest = if share.untouched.is_empty() { "" } else { "; untouched:" };
        format!("{} {} of {}{rest}", paint(STRONG, name), share.touched, share.total)
    };
    let mut shown = vec![title("Skills", &coverage.skills)];
    let skills = coverage.skills.untouched.iter().filter(|one| one.route.is_none());
    shown.extend(skills.map(|one| format!("  {}", inert(&one.skill))));
    if coverage.operations.total > 0 {
        shown.extend((!coverage.operations.untouched.is_empty()).then(|| "  those of the operations below".into()));
        shown.push(title("Operations", &coverage.operations));
    }
    for one in &coverage.operations.untouched {
        shown.push(format!("  {}  {}", inert(one.route.as_deref().unwrap_or_default()), paint(FAINT, &one.skill)));
    }
    shown.push(title("Enum values of the skills in use", &coverage.enum_values));
    for one in &coverage.enum_values.untouched {
        let values: Vec<_> = one.values.iter().map(plain).collect();
        shown.push(inert(format!(
            "  {} {}: {}",
            one.skill,
            one.field.as_deref().unwrap_or_default(),
            values.join(", ")
        )));
    }
    lines(shown)
}
