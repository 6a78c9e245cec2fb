//! What testers call the parts of a case.

use std::sync::LazyLock;

use regex::Regex;

use crate::case::Section;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Field {
    Id,
    Title,
    Tags,
    Text(Section),
    /// Known, and no part of the test.
    Other,
}

/// The name that `--column` takes, and the headings without their spaces and marks. The surest come first.
const FIELDS: [(Field, &str, &str); 8] = [
    (
        Field::Id,
        "id",
        "testcaseid|caseid|tcid|testid|用例编号|用例id|测试用例编号|测试用例id|案例编号|测试编号|testcaseno|caseno|testcasenumber|casenumber|\
         issuekey|key|id|tc|tcno|编号|序号|no|#",
    ),
    (
        Field::Title,
        "title",
        "testcasetitle|casetitle|title|testcasename|casename|testname|用例标题|用例名称|测试用例名称|测试标题|案例名称|标题|summary|name|\
         名称|testcase|testscenario|scenario|测试点|测试场景|用例描述|testcasedescription|description|描述",
    ),
    (
        Field::Text(Section::Precondition),
        "preconditions",
        "preconditions|precondition|prerequisites|prerequisite|setup|given|前置条件|前提条件|预置条件|先决条件|前提|前置",
    ),
    (
        Field::Text(Section::Step),
        "steps",
        "steps|teststeps|teststep|step|stepsstep|stepdescription|stepdetails|stepaction|actions|action|procedure|testprocedure|\
         stepstoexecute|when|测试步骤|操作步骤|用例步骤|执行步骤|步骤描述|步骤",
    ),
    (
        Field::Text(Section::Data),
        "data",
        "testdata|data|inputdata|inputs|input|测试数据|输入数据|输入参数|请求参数|数据|输入",
    ),
    (
        Field::Text(Section::Expected),
        "expected",
        "expectedresults|expectedresult|expected|stepsexpectedresult|expectedoutcome|expectedoutput|expectedbehavior|\
         expectedbehaviour|expectation|expectations|then|预期结果|期望结果|预期输出|期望输出|预期|期望",
    ),
    (Field::Tags, "tags", "tags|tag|labels|label|keywords|标签|关键词|关键字"),
    (
        Field::Other,
        "none",
        "priority|severity|module|component|section|suite|feature|type|testtype|casetype|author|owner|tester|createdby|date|version|\
         status|result|actualresult|actual|passfail|notes|note|comments|comment|remarks|remark|requirement|references|stepno|\
         stepnumber|step#|优先级|级别|用例级别|用例等级|重要程度|模块|所属模块|功能模块|类型|用例类型|作者|编写人|负责人|执行人|测试人员|日期|版本|状态|\
         执行结果|测试结果|实际结果|备注|需求|相关需求|步骤编号|步骤序号|skillflowstatus|skillflowdurations|skillflowmessage|skillflowreport",
    ),
];

static ID_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"^[\[【]?([A-Z][A-Z0-9]*(?:[-_.][A-Za-z0-9]+)*[-_.]?[0-9]+[a-z]?|[a-z]+[-_][0-9]+)(?:[\]】\s:：、–—]+|[.-]\s|$)[\s:：–—-]*(.*)";
    Regex::new(pattern).expect("a valid pattern")
});

/// The usual headings, and a project's own.
#[derive(Clone, Default)]
pub(crate) struct Headings(Vec<(String, Field)>);

impl Headings {
    /// Adds a heading from `--column FIELD=HEADING`.
    pub fn add(&mut self, mapping: &str) -> Result<(), String> {
        let pair = mapping.split_once('=').filter(|(_, heading)| !heading.trim().is_empty());
        let field = pair
            .and_then(|(name, heading)| Some((squeezed(heading), FIELDS.iter().find(|(_, own, _)| *own == name)?.0)));
        let names = FIELDS.map(|(_, name, _)| name).join(", ");
        self.0.push(field.ok_or(format!("--column takes FIELD=HEADING, where the field is one of {names}"))?);
        Ok(())
    }

    /// The field that a heading names, and the heading's rank. A heading from `--column` has the best rank, 0.
    pub fn field(&self, heading: &str) -> Option<(Field, usize)> {
        if heading.len() > 200 {
            return None;
        }
        let whole = squeezed(heading);
        if let Some((_, field)) = self.0.iter().find(|(own, _)| *own == whole) {
            return Some((*field, 0));
        }
        // "Steps (required)", and a heading in two languages.
        let bare = squeezed(heading.split(['(', '（']).next().unwrap_or_default());
        let (english, chinese): (String, String) = whole.chars().partition(char::is_ascii);
        let usual = |name: &String| {
            FIELDS.iter().find_map(|(field, _, all)| Some((*field, 1 + all.split('|').position(|own| own == name)?)))
        };
        let is_bilingual = usual(&english).map(|(field, _)| field) == usual(&chinese).map(|(field, _)| field);
        usual(&whole).or_else(|| usual(&bare)).or(if is_bilingual { usual(&chinese) } else { None })
    }
}

impl Field {
    pub fn name(self) -> &'static str {
        FIELDS.iter().find(|(field, ..)| *field == self).map_or("", |(_, name, _)| name)
    }
}

fn squeezed(heading: &str) -> String {
    heading.chars().filter(|letter| letter.is_alphanumeric() || *letter == '#').flat_map(char::to_lowercase).collect()
}

/// "TC-12: Pay by card" as its id and its title.
pub(crate) fn id_and_title(text: &str) -> Option<(&str, &str)> {
    let (_, [id, title]) = ID_FIRST.captures(text)?.extract();
    Some((id, title))
}

pub(crate) fn tags(text: &str) -> impl Iterator<Item = String> {
    let parts =
        text.split([',', '，', ';', '；', '、', '\n']).map(|tag| crate::case::tidy(tag.trim().trim_start_matches('@')));
    parts.filter(|tag| !tag.is_empty())
}
