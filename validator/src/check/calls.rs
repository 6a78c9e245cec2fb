//! A plan that is run for its output and is no test: an identity's login, or the one step of `skillflow call`.

use std::sync::Arc;

use serde_json::Value;

use super::{Checker, Validator};
use crate::diagnostic::Findings;
use crate::documents::Documents;
use crate::portable::Texts;
use crate::{Code, Files, Invalid, ValidPlan};

/// Why a plan is run. Only a test needs an assert.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Purpose {
    #[default]
    Test,
    Call,
    /// No rule applies to it. A `read_only` environment still needs its users to log in.
    Login,
}

impl Validator {
    /// `file` is where the document's sub-plan is named from.
    pub fn validate_call(
        &self,
        purpose: Purpose,
        file: &str,
        document: &Value,
        files: &dyn Files,
    ) -> Result<ValidPlan, Invalid> {
        let (mut findings, mut masker) = (Findings::default(), self.variables.masker());
        let documents = Documents::load(file, format!("{document:#}").as_bytes(), files, &mut findings);
        let is_readable = findings.0.iter().all(|finding| finding.code != Code::BadFile);
        let mut checker = Checker::new(self, &self.variables, &documents, Vec::new(), &mut findings, &mut masker);
        checker.purpose = purpose;
        let document = if is_readable { documents.list[0].value.as_ref() } else { None };
        match document.and_then(|document| checker.plan(document, Texts::of(&documents))) {
            Some(plan) if findings.0.is_empty() => Ok(ValidPlan(Arc::new(plan.into_case(String::new(), masker)))),
            _ => Err(documents.locate(findings, &masker)),
        }
    }
}
