//! Gathers what the attributes declare anywhere in the program: by `inventory`, or by `linkme` under its feature.

pub use backend::*;

use crate::{FunctionSkill, Rule};

pub enum Registration {
    Skill(fn() -> FunctionSkill),
    Rule(Rule),
}

#[cfg(not(feature = "linkme"))]
mod backend {
    pub use inventory;

    inventory::collect!(super::Registration);

    pub(super) fn registrations() -> impl Iterator<Item = &'static super::Registration> {
        inventory::iter::<super::Registration>.into_iter()
    }

    #[doc(hidden)]
    #[macro_export]
    macro_rules! __register {
        ($registration:expr) => {
            $crate::__private::inventory::submit! { $registration }
        };
    }
    pub use __register as register;
}

#[cfg(feature = "linkme")]
mod backend {
    pub use linkme;

    #[linkme::distributed_slice]
    pub static SKILLFLOW_REGISTRATIONS: [super::Registration];

    pub(super) fn registrations() -> impl Iterator<Item = &'static super::Registration> {
        SKILLFLOW_REGISTRATIONS.iter()
    }

    #[doc(hidden)]
    #[macro_export]
    macro_rules! __register {
        ($registration:expr) => {
            #[$crate::__private::linkme::distributed_slice($crate::__private::SKILLFLOW_REGISTRATIONS)]
            #[linkme(crate = $crate::__private::linkme)]
            static REGISTRATION: $crate::__private::Registration = $registration;
        };
    }
    pub use __register as register;
}

/// Every `#[skill]` function linked into the program, in no set order.
pub fn registered_skills() -> Vec<FunctionSkill> {
    let skill = |registration: &Registration| match registration {
        Registration::Skill(build) => Some(build()),
        Registration::Rule(_) => None,
    };
    registrations().filter_map(skill).collect()
}

/// Every `#[rule]` function linked into the program, by name.
pub fn registered_rules() -> Vec<Rule> {
    let rule = |registration: &Registration| match registration {
        Registration::Rule(rule) => Some(*rule),
        Registration::Skill(_) => None,
    };
    let mut rules: Vec<_> = registrations().filter_map(rule).collect();
    rules.sort_by_key(|rule| rule.name);
    rules
}
