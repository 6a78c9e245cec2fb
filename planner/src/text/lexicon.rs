//! The words that every API's testers use.

use skillflow_validator::Op;

use super::dictionary::Key;
use super::sense;

/// What a preposition says of the word after it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Lead {
    In,
    To,
    From,
    As,
    With,
    For,
    Of,
    /// 把, which puts the object before its verb.
    Object,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Article {
    A,
    The,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Role {
    /// Means what the catalogue says.
    Word,
    /// Creates, reads, updates, deletes or logs in.
    Verb,
    /// Asks for a value to be looked at.
    Check,
    /// May say which skill is meant, and may say nothing: "make a payment".
    Light,
    /// Changes nothing where the catalogue lacks it.
    Soft,
    New,
    Named,
    /// 已, which makes a state of a verb.
    Past,
    Success,
    Refused,
    Gone,
    /// An expectation that says nothing.
    Vague,
    /// Makes an expectation of its clause.
    Modal,
    Compare(Op),
    Not,
    /// Both an expectation and its denial.
    Cannot,
    Without,
    Again,
    Twice,
    Same,
    /// From 1; -1 is the last.
    Ordinal(i8),
    Truth(bool),
    Null,
    Empty,
    Correct,
    Wrong,
    /// Asks for more than a sentence can plan, unless the catalogue has the word.
    Beyond,
    /// Quoted text, or something that is no word: an address, a code.
    Literal,
    Number,
    /// A number of things.
    Count,
    /// A day that depends on the day of the run.
    Date,
    Currency,
    Lead(Lead),
    Article(Article),
    Pronoun,
    Then,
    Comma,
    Colon,
    And,
    /// Comes before what it refers to.
    After,
    /// Comes behind what it refers to.
    Afterwards,
    Before,
    Beforehand,
    /// Puts what follows ahead of what came before it.
    Earlier,
}

impl Role {
    pub fn is_verb(self) -> bool {
        matches!(self, Self::Verb | Self::Check | Self::Light)
    }

    pub fn is_number(self) -> bool {
        matches!(self, Self::Number | Self::Count)
    }

    pub fn is_value(self) -> bool {
        self.is_number() || matches!(self, Self::Literal | Self::Date)
    }

    pub fn is_joint(self) -> bool {
        use Role::*;
        matches!(self, Then | Comma | Colon | And | After | Afterwards | Before | Beforehand | Earlier)
    }

    /// Whether it only says something of a neighbour.
    pub fn is_glue(self) -> bool {
        matches!(self, Self::Lead(_) | Self::Article(_) | Self::Pronoun)
    }

    /// Whether its words are known in every inflection.
    pub(super) fn inflects(self) -> bool {
        self.is_verb() || matches!(self, Self::Word | Self::Success | Self::Refused)
    }
}

/// The role, the sense that its spellings share, and the spellings.
pub(super) const LEXICON: &[(Role, Option<Key>, &str)] = &[
    (
        Role::Verb,
        Some(sense::LOG_IN),
        "login|log in|log on|logon|log into|sign in|signin|sign on|sign into|authenticate|登录|登陆|登入|登|登录态|登录状态",
    ),
    (
        Role::Verb,
        Some(Key::of("@select")),
        "select|pick|pick out|choose|chose|chosen|grab|选|选择|选中|选取|选购|挑|挑选",
    ),
    (
        Role::Verb,
        Some(sense::CREATE),
        "create|add|generate|set up|spin up|insert|创建|新建|建立|生成|新增|添加|增加|建|加|加入|加进|加上|录入|建好",
    ),
    (
        Role::Verb,
        Some(sense::UPDATE),
        "update|edit|modify|change|set|patch|amend|alter|switch|修改|更新|编辑|更改|变更|改|改动|设|设置|调|换|切|切换",
    ),
    (
        Role::Verb,
        Some(sense::DELETE),
        "delete|remove|erase|destroy|get rid|tear down|删除|移除|删掉|删|去掉|移出|销毁|解散",
    ),
    (
        Role::Verb,
        Some(sense::READ),
        "get|fetch|read|view|query|retrieve|obtain|look|look up|look at|pull up|bring up|write down|note down|reload|load|reread|read back|查|查询|查看|看|看看|获取|得到|\
         拿到|获得|读取|读|拉取|取出|取|查出|查到|查出来|读出|回查",
    ),
    (Role::Verb, Some(sense::LIST), "list|find|search|列出|列表|搜索|查找|找|搜|搜到"),
    (
        Role::Check,
        None,
        "check|verify|confirm|assert|expect|ensure|validate|make sure|be sure|see|检查|校验|验证|确认|确保|断言|期望|预期|核对|核实|是否|是不是",
    ),
    (
        Role::Light,
        None,
        "make|made|do|does|perform|take|ask|redeem|核销|proceed|go ahead|invoke|trigger|execute|carry out|type in|key in|补|拿|调用|触发|收|刷|点|点击|安排|提|拍|进行|执行|发起|办理|办|做|下|打|走",
    ),
    (Role::New, None, "new|newly|fresh|freshly|brand new|another|extra|separate|另|另外|新|新的|全新|另一个|另一"),
    (Role::Named, None, "named|called|叫|叫做|名为|名叫|命名为"),
    (Role::Past, None, "已|已经"),
    (Role::Success, None, "success|successful|successfully|succeed|go through|成功"),
    (
        Role::Refused,
        None,
        "fail|failure|bounce|error|refuse|decline|reject|rejection|deny|turn down|not allowed|not permitted|forbidden|unauthorized|conflict|bad request|失败|报错|拒绝|被拒|不通过|未通过|拦下|拦截|被拒绝|冲突|用不了|登不上",
    ),
    (Role::Gone, None, "gone|not found|not exist|no longer exists|no longer exist|不存在|查不到|找不到|没了|查询不到"),
    (
        Role::Vague,
        None,
        "works|working|normally|properly|correctly|fine|everything|usual|whatever|reasonable|sensible|正常|问题不大|没问题|有没有问题|有问题|\
         合理|无误|一切",
    ),
    (Role::Modal, None, "should|must|shall|will|ought|has to|have to|应|应该|应当|必须|要|得|须|会"),
    (
        Role::Compare(Op::Eq),
        None,
        "is|are|be|was|were|equal|equals|equal to|show|shows|says|reads|become|becomes|became|ends up|end up|remains|stays|=|==|是|为|\
         等于|处于|变为|变成|显示|成",
    ),
    (Role::Compare(Op::Ne), None, "!=|≠|other than"),
    (
        Role::Compare(Op::Gt),
        None,
        "greater than|more than|higher than|larger than|above|over|exceeds|exceed|>|大于|高于|超过|多于",
    ),
    (
        Role::Compare(Op::Ge),
        None,
        "at least|no less than|no fewer than|>=|≥|至少|or more|以上|及以上|不少于|不低于|不小于|大于等于",
    ),
    (
        Role::Compare(Op::Lt),
        None,
        "less than|fewer than|lower than|smaller than|below|under|<|小于|低于|少于|不到|不满",
    ),
    (
        Role::Compare(Op::Le),
        None,
        "at most|no more than|no longer than|<=|≤|至多|or less|or fewer|以下|以内|之内|及以下|最多|不超过|不高于|不大于|不多于|小于等于",
    ),
    (Role::Compare(Op::Contains), None, "contain|contains|include|includes|among|包含|含有|含|包括"),
    (
        Role::Not,
        None,
        "not|no|non|never|no longer|skip|不|不要|不用|不需要|尚未|还没|还未|不再|无需|无须|别|未|没|没有|跳过|非",
    ),
    (Role::Cannot, None, "不能|无法|不可|不可以|不得|不允许"),
    (Role::Without, None, "without|rather than|instead of|except|excluding|而不是|而非|不包括"),
    (Role::Again, None, "again|once more|second time|re|又|再次|重新|第二次|重复|一次|一遍"),
    (Role::Twice, None, "twice|two times|两次|两遍"),
    (Role::Same, None, "same|match|matches|stuck|persisted|同样|同名|同一个|同一|相同|一致|生效"),
    (Role::Ordinal(1), None, "first|1st|former|original|前一个|前者|原"),
    (Role::Ordinal(2), None, "second|2nd"),
    (Role::Ordinal(3), None, "third|3rd"),
    (Role::Ordinal(-1), None, "last|latter|后一个|最后一个|后者"),
    (Role::Truth(true), None, "true|yes|真"),
    (Role::Truth(false), None, "false|假|否"),
    (Role::Null, None, "null|nil"),
    (Role::Empty, None, "empty|none|nothing|空"),
    (Role::Correct, None, "correct|right|valid|正确|正确的"),
    (Role::Wrong, None, "wrong|nonexistent|incorrect|invalid|illegal|bad|错误|非法|错的|填错|输错"),
    (
        Role::Beyond,
        None,
        "monday|tuesday|wednesday|thursday|friday|saturday|sunday|about|around|roughly|between|左右|大约|之间|times|repeat|every|each|both|other|previous|if|unless|while|until|or|either|wait|within|unchanged|expired|insufficient|\
         遍|每|每种|各|都|如果|若|否则|或|或者|直到|等待|同时|其中|不变|不足",
    ),
    (
        Role::Soft,
        None,
        "i|we|you|me|please|thanks|hey|hi|what|tell|ok|okay|who|where|own|system|allowed|more|flagged|first of all|just now|am|defaults|thing|stuff|let|lets|let us|record|records|requests|could|can|would like|want|wants|try|tries|trying|attempt|directly|straight away|right away|just|\
         simply|also|now|still|some|any|all|has|have|having|been|being|so|very|only|exactly|there|here|back|up|out|yet|already|as well|too|\
         use|using|used|enter|method|piece|details|detail|info|information|result|results|response|api|server|http|endpoint|call|request|\
         value|field|data|entries|entry|items|marked|returns|return|returned|returning|answers|answer|responds|respond|give|gives|needs|need|metadata|comes|come|\
         report|reports|say|hold|holds|left|exists|present|appear|appears|listed|end|whether|which|current|given|specific|existing|\
         initiate|initiates|whole|entire|giving|in one go|service|platform|返回码|响应码|错误码|名下|ends|保持|目前|服务端|服务器|final|eventual|overall|resulting|body|payload|parameter|parameters|unit|units|pcs|copies|请求|参数|传入|携带|响应体|状态下|\
         smoke|sanity|regression|e2e|test|case|scenario|happy path|negative|positive|flow|full|lifecycle|step|\
         的|了|着|过|去|来|直接|立即|马上|我|我们|请|帮我|帮|麻烦|单据|人|刚|正好|恰好|连续|自己|起|回|回到|回来|清|东西|操作|一共|总共|合计|默认是|并未|来着|看到|发现|顺便|分别|各自|本次|这次|此次|对应|相应|其余|这样|系统|平台|页面上|让|一下|方式|仍|仍然|依然|还|还是|就|也|才|刚才|刚刚|想|我要|需要|掉|好|上|里|中|内|里面|其|\
         输入|填|填写|随便|任意|详情|信息|结果|接口|返回|响应|提示|报|状态码|字段|数据|记录|有|能|可以|被|只|只剩|剩|共|所有|全部|尝试|试着|试图|这时|此时|当前|\
         时|的时候|整体|该有|冒烟|回归|用例|测试|场景|主流程|流程|正向|反向|异常|吧|吗|呢|啊",
    ),
    (Role::Currency, None, "$|¥|￥|dollar|dollars|yuan|元|块|块钱"),
    (Role::Lead(Lead::In), None, "in|on|at|inside|在"),
    (Role::Lead(Lead::To), None, "to|into|onto|against|到|给|向|往|对|至"),
    (Role::Lead(Lead::From), None, "from|从"),
    (Role::Lead(Lead::As), None, "as|以|作为"),
    (Role::Lead(Lead::With), None, "with|w/|by|via|through|用|使用|用上|根据|通过|按|按照|带|带有"),
    (Role::Lead(Lead::For), None, "for|为了"),
    (Role::Lead(Lead::Of), None, "of"),
    (Role::Lead(Lead::Object), None, "把|将"),
    (Role::Article(Article::A), None, "a|an|个"),
    (
        Role::Article(Article::The),
        None,
        "the|this|that|these|those|my|our|your|its|their|his|这|这个|那|那个|该|此|我的|它的|他的|她的|其中的",
    ),
    (Role::Pronoun, None, "it|them|they|he|she|him|her|它|它们|他|她|他们"),
    (
        Role::Then,
        None,
        "then|next|finally|lastly|afterwards|after that|later|but|.|;|!|?|->|=>|→|。|；|！|？|然后|再|接着|随后|后来|最后|最终|首先|先|但|但是|\
         假设|假如|那么",
    ),
    (Role::Comma, None, ",|，|、|(|)|（|）|/|【|["),
    (Role::Colon, None, ":|：|-|—|–|】|]"),
    (Role::And, None, "and|&|+|plus|并|并且|且|和|及|以及|与"),
    (Role::After, None, "after|once|when|当"),
    (Role::Afterwards, None, "后|之后|以后|完|完后|完款"),
    (Role::Before, None, "before|prior to"),
    (Role::Earlier, None, "but first|before that|beforehand|在此之前|在这之前|此前|但先|但是先"),
    (Role::Beforehand, None, "前|之前|以前"),
];

// Words that only some readers look for. They are listed in the dictionary too, so that each is one token.
pub(crate) const ACTORS: &str = "visitor|buyer|shopper|seller|merchant|operator|staff|买家|卖家|商家|运营|客服|后台";
pub(crate) const EXISTS: &str = "exist|exists|existing|there|has|have|owns|存在|有|已有|拥有|持有";
pub(crate) const IS_READY: &str = "available|enough|sufficient|valid|registered|running|reachable|accessible|healthy|active|\
    normal|normally|up|ready|deployed|started|stock|stocked|sale|unused|充足|够|够用|开通|可购买|均|足够|有效|可用|正常|注册|启动|运行|上架|在售|部署|就绪|有货";
pub(crate) const SURROUNDINGS: &str =
    "service|services|network|environment|backend|database|site|app|funds|money|服务|网络|环境|数据库|库存|资金";
pub(crate) const TIME_TAKEN: &str = "time|rt|resp|arrive|arrives|latency|duration|takes|take|took|elapsed|complete|completes|completed|finish|\
    finishes|done|loads|within|longer|时间|耗时|用时|时长|完成|延迟";
pub(crate) const PRESENT: &str = "returned|comes|returns|return|generated|issued|present|exists|given|provided|has|gets|get|\
    obtained|received|valid|返回|生成|存在|有|获得|获取|得到|拿到|有效";
pub(crate) const RISES: &str =
    "increase|increases|increased|rise|rises|rose|grow|grows|grew|up|higher|增加|增长|上升|提升|升|涨|多了";
pub(crate) const FALLS: &str = "decrease|decreases|decreased|drop|drops|dropped|fall|falls|fell|reduced|down|deducted|\
    lower|减少|下降|降|扣减|扣除|少了";
pub(crate) const STAYS: &str = "unchanged|not changed|不变|保持不变|相等";
pub(crate) const STILL: &str = "still|stays|remains|还是|仍|仍然|依然|保持";
pub(crate) const CAN: &str = "can|can't|cannot|could|couldn't";
pub(crate) const MESSAGE: &str = "message|msg|says|saying|提示|消息|提示语";
pub(super) const PHRASES: [&str; 11] =
    [ACTORS, "毫秒|秒钟|分钟", EXISTS, IS_READY, SURROUNDINGS, TIME_TAKEN, PRESENT, RISES, FALLS, STAYS, MESSAGE];

/// The soft words that may also be what a business deals in.
pub(super) const MAY_NAME: &str = "record|report|request|item|entry|entrie|test|case|step|flow|call|result|response|answer|return|hold|field|server|endpoint|scenario|attempt|end|method|piece|value|use";

/// In a sentence, these words may also have the sense. In the catalogue they mean only themselves.
pub(super) const HINTS: &[(Key, &str)] = &[
    (
        sense::CREATE,
        "make|made|new|newly|fresh|freshly|brand new|another|open|file|raise|submit|place|post|publish|register|sign up|onboard|log|record|write|\
         leave|put|throw|toss|give|grant|attach|upload|commit|push|start|issue|init|initialise|initialize|schedule|apply|cut|\
         新|新的|全新|提|提交|发|发布|发表|发起|开|开通|打|下|写|注册|登记|上传|上架|放|放入|放进|贴|配|拉|初始化|申请|办理|切|配置|hire|chuck|drop|录|建档|休|enrol|enroll|入职|入库|追加|办|请",
    ),
    (
        sense::READ,
        "note|记下|what|who|which|give|tell|open|show|check|see|list|find|search|pull|refresh|打开|检查|刷新|列出|列表|搜索|查找",
    ),
    (sense::LIST, "get|fetch|read|view|query|pull|filter|查|查询|查看|获取|读取|拉取|筛选|过滤"),
    (
        sense::UPDATE,
        "rename|retitle|overwrite|correct|promote|升|move|mark|make|turn|fix|adjust|replace|upgrade|downgrade|raise|lower|postpone|改名|重命名|更名|调整|替换|更换|升级|降级|标记|推迟",
    ),
    (
        sense::DELETE,
        "drop|throw away|discard|disband|下架|take down|take back|clear|cancel|undo|revoke|discard|清除|取消|撤销|注销",
    ),
    (sense::NAME, "rename|改名|重命名|更名"),
    (sense::CONTENT, "saying|containing|say|写"),
    (Key::of("open"), "reopen|重新打开|重开"),
    (Key::of("assigne"), "assign|分配|指派|分派|派给"),
    (Key::of("tag"), "label"),
    (Key::of("price"), "cost"),
    (Key::of("discount"), "promo"),
    (Key::of("label"), "tag"),
    (Key::of("reason"), "because|因为|因|由"),
    (sense::TITLE, "retitle"),
    (Key::of("withdraw"), "撤销"),
    (Key::of("issu"), "ticket|bug|工单"),
    (Key::of("ship"), "send|send out|寄出"),
    (Key::of("book"), "stay|住"),
    (sense::PHONE, "号码"),
    (Key::of("pay"), "settle|money|钱|交|缴"),
    (Key::of("renew"), "extend|extension|延长|延期"),
    (Key::of("suspend"), "freeze|block|冻结|停用"),
    (Key::of("full name"), "name|姓名|名字"),
    (Key::of("descript"), "summary|摘要"),
    (Key::of("order"), "buy|purchase|买|购买"),
    (Key::of("task"), "to do|todo|待办"),
    (Key::of("password"), "credential"),
    (sense::USER, "account|customer|profile|账号|帐号|账户"),
    (sense::IMAGE, "avatar|头像"),
];

/// Each word is the other's "false".
pub(super) const OPPOSITES: [(&str, &str); 5] =
    [("public", "private"), ("enable", "disable"), ("active", "inactive"), ("visible", "hide"), ("open", "close")];
