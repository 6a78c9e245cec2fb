//! Keeps a value as text where a skill's `body` template puts it into XML or into a form.

use skillflow_connectors::Encoding;
use skillflow_registry::percent_encode;

#[derive(Clone, Copy)]
pub(crate) enum Markup {
    Xml,
    Form,
}

impl Markup {
    pub fn of(media_type: &str) -> Option<Self> {
        let essence = media_type.split(';').next().unwrap_or_default().trim().to_ascii_lowercase();
        let is_xml = ["/xml", "+xml", "/html"].iter().any(|ending| essence.ends_with(ending));
        is_xml.then_some(Self::Xml).or((Encoding::of(media_type) == Encoding::Form).then_some(Self::Form))
    }

    /// Gives `value` as it must be written after the text `before`.
    pub fn escaped(self, value: &str, before: &str) -> Result<String, String> {
        match self {
            Self::Form => Ok(percent_encode(value)),
            Self::Xml if value.contains(|letter: char| letter < ' ' && !"\t\r\n".contains(letter)) => {
                Err("a value has a control character, which XML cannot hold".into())
            }
            Self::Xml if before.rfind("<![CDATA[") > before.rfind("]]>") => Ok(value.replace("]]>", "]]]]><![CDATA[>")),
            Self::Xml => Ok(html_escape::encode_quoted_attribute(value).into_owned()),
        }
    }
}
