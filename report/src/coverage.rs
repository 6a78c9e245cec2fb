use skillflow_project::{Coverage, Share, Untouched};
use skillflow_registry::plain;

use crate::text::{FAINT, STRONG, inert, lines, paint};

pub fn coverage(coverage: &Coverage) -> String {
    let title = |name, share: &Share| {
        let rest = if share.untouched.is_empty() { "" } else { "; untouched:" };
        format!("{} {} of {}{rest}", paint(STRONG, name), share.touched, share.total)
    };
    let mut shown = vec![title("Skills", &coverage.skills)];
    // A skill whose route another skill touches, as GraphQL skills share one, is not listed under the operations.
    let is_unlisted = |one: &Untouched, routes: &[Untouched]| routes.iter().all(|route| route.skill != one.skill);
    let skills = coverage.skills.untouched.iter().filter(|one| is_unlisted(one, &coverage.operations.untouched));
    shown.extend(skills.map(|one| format!("  {}", inert(&one.skill))));
    if coverage.operations.total > 0 {
        shown.extend((!coverage.operations.untouched.is_empty()).then(|| "  those of the operations below".into()));
        shown.push(title("Operations", &coverage.operations));
    }
    for one in &coverage.operations.untouched {
        shown.push(format!("  {}  {}", inert(one.route.as_deref().unwrap_or_default()), paint(FAINT, &one.skill)));
    }
    let of_no_route = coverage.skills.only_refused.iter().filter(|one| one.route.is_none());
    let refused: Vec<_> = of_no_route.chain(&coverage.operations.only_refused).collect();
    if !refused.is_empty() {
        shown.push(format!(
            "{} {}; no plan shows that these can succeed:",
            paint(STRONG, "Only seen refused"),
            refused.len()
        ));
    }
    shown.extend(refused.iter().map(|one| match &one.route {
        Some(route) => format!("  {}  {}", inert(route), paint(FAINT, &one.skill)),
        None => format!("  {}", inert(&one.skill)),
    }));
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
