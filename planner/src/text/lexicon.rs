//! The words that every API's testers use.

use skillflow_validator::Op;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Means what the catalogue says.
    Word,
    /// A verb with many spellings; its key is the first.
    Verb,
    /// Asks for a value to be looked at.
    Check,
    /// Asks for a value to be fetched.
    Get,
    /// May say which skill is meant, and may say nothing: "make a payment".
    Light,
    Success,
    /// Asks for more than one action or one comparison can say, unless the catalogue has the word.
    Beyond,
    Compare(Op),
    Not,
    Without,
    /// Quoted text, or something that is no word: an address, a code.
    Literal,
    Number,
    /// A number of things.
    Count,
    /// Money, which a count of things is not.
    Currency,
    Filler,
    Then,
    Comma,
    And,
    /// Comes before what it refers to.
    After,
    /// Comes behind what it refers to.
    Afterwards,
    Before,
    /// Only at the start of a clause does it mean "first of all".
    First,
}

impl Role {
    pub fn is_verb(self) -> bool {
        matches!(self, Self::Verb | Self::Check | Self::Get | Self::Light)
    }

    pub fn is_value(self) -> bool {
        matches!(self, Self::Literal | Self::Number | Self::Count)
    }

    pub fn is_joint(self) -> bool {
        matches!(self, Self::Then | Self::Comma | Self::And | Self::After | Self::Afterwards | Self::Before)
    }
}

/// The role, the key that all spellings share (empty for their own), and the spellings.
pub(super) const LEXICON: &[(Role, &str, &str)] = &[
    (
        Role::Verb,
        "login",
        "login|log in|log on|logon|log into|sign in|signin|sign on|sign into|authenticate|登录|登陆|登入",
    ),
    (Role::Verb, "logout", "logout|log out|log off|sign out|退出登录|登出"),
    (Role::Verb, "select", "select|pick|pick out|choose|chose|chosen|grab|选|选择|选中|选取|挑|挑选"),
    (Role::Verb, "add", "add|put|throw|toss|加|加入|加进|添加|放|放入|放进"),
    (Role::Verb, "create", "create|generate|创建|新建|建立|生成"),
    (Role::Verb, "update", "update|edit|modify|change|修改|更新|编辑"),
    (Role::Verb, "delete", "delete|remove|删除|移除|删掉"),
    (Role::Verb, "cancel", "cancel|取消|撤销"),
    (Role::Verb, "search", "search|搜索|查找"),
    (Role::Light, "create", "make|do|does|perform|进行|执行|发起|完成"),
    (
        Role::Check,
        "read",
        "check|verify|confirm|assert|expect|ensure|validate|make sure|see|检查|校验|验证|确认|确保|断言|期望|预期|核对|是否",
    ),
    (
        Role::Get,
        "read",
        "get|fetch|read|view|query|retrieve|obtain|look up|look at|查|查询|查看|看|获取|得到|拿到|获得|读取",
    ),
    (Role::Success, "success", "success|successful|successfully|succeed|成功"),
    (Role::Word, "email", "e-mail"),
    (Role::Word, "username", "user name"),
    (Role::Word, "user", "user|用户"),
    (
        Role::Compare(Op::Eq),
        "=",
        "is|are|be|equals|equal to|shows|becomes|became|ends up|remains|stays|should|must|=|==|是|为|等于|变为|变成|显示|应|应该|应当|必须",
    ),
    (Role::Compare(Op::Ne), "!=", "!=|≠"),
    (Role::Compare(Op::Gt), ">", "greater than|more than|higher than|above|exceeds|>|大于|高于|超过|多于"),
    (Role::Compare(Op::Ge), ">=", "at least|no less than|>=|≥|至少|不少于|不低于|不小于|大于等于"),
    (Role::Compare(Op::Lt), "<", "less than|fewer than|lower than|below|<|小于|低于|少于|不到|不满"),
    (Role::Compare(Op::Le), "<=", "at most|no more than|<=|≤|至多|最多|不超过|不高于|不大于|小于等于"),
    (Role::Compare(Op::Contains), "contains", "contains|includes|包含|含有"),
    (Role::Not, "not", "not|no|never|skip|不|不要|不用|无需|无须|别|未|没|没有|跳过"),
    (Role::Without, "without", "without|rather than|instead of|而不是|而非"),
    (
        Role::Beyond,
        "",
        "again|twice|times|repeat|every|each|all|both|another|other|second|third|previous|if|unless|when|while|until|or|\
         wait|within|fail|failure|error|refuse|reject|deny|cannot|wrong|invalid|incorrect|expired|insufficient|correct|\
         再次|次|遍|重复|重新|每|所有|全部|都|另|第|如果|若|否则|或|直到|等待|同时|失败|报错|拒绝|不能|无法|不可|错误|无效|过期|不足|正常|正确",
    ),
    (
        Role::Filler,
        "",
        "a|an|the|it|them|this|that|these|those|my|our|your|their|his|her|i|we|you|me|let us|please|to|of|in|on|at|by|with|\
         as|via|use|through|from|for|into|up|directly|straight away|just|simply|also|now|new|same|still|some|has|have|been|\
         method|piece|want|would like|so|any|enter|:|：|(|)|（|）|的|后的|了|着|把|将|给|对|用|使用|通过|以|去|来|到|从|在|里|中|直接|立即|马上|这|这个|这笔|这件|\
         那|那个|该|此|其|它|它们|个|我|我们|请|帮我|一下|一笔|方式|仍|仍然|还是|刚才|刚刚|想|我要|需要|掉|输入|随便|任意",
    ),
    (Role::Currency, "", "$|¥|￥|dollar|yuan|元|块|块钱"),
    (
        Role::Then,
        "",
        "then|and then|next|finally|lastly|afterwards|after that|but|.|;|!|?|->|=>|→|。|；|！|？|然后|再|接着|随后|最后|最终|首先|先|但|但是",
    ),
    (Role::Comma, "", ",|，|、"),
    (Role::And, "", "and|&|+|并|并且|且|和|及|以及"),
    (Role::After, "", "after|once"),
    (Role::Afterwards, "", "后|之后|以后|完|完后|完成后"),
    (Role::Before, "", "before"),
    (Role::First, "", "first"),
];

pub(super) const NUMERALS: [&str; 13] =
    ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];

/// 两 is 2, 十五 is 15, 三百零二 is 302.
pub(super) fn chinese_numeral(text: &str) -> Option<u64> {
    let (mut total, mut digit, mut last_unit) = (0, None, 10_000);
    for letter in text.replace('两', "二").chars() {
        match (
            "一二三四五六七八九".chars().position(|one| one == letter),
            "十百千".chars().position(|one| one == letter),
        ) {
            // 两三 is "two or three".
            (Some(_), _) if digit.is_some() => return None,
            (Some(position), _) => digit = Some(position as u64 + 1),
            (_, Some(power)) => {
                last_unit = 10_u64.pow(power as u32 + 1);
                total += digit.take().unwrap_or(1) * last_unit;
            }
            _ => last_unit = 10,
        }
    }
    // 三百五 is 350.
    Some(total + digit.unwrap_or(0) * if total == 0 { 1 } else { last_unit / 10 })
}
