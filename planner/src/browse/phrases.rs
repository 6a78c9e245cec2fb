//! How testers speak of pages, in English and Chinese. The patterns see a fragment with one mark for each quotation.

use std::sync::LazyLock;

use regex::Regex;

macro_rules! patterns {
    ($($(#[$doc:meta])* $name:ident = $pattern:expr;)*) => {
        $($(#[$doc])* pub(super) static $name: LazyLock<Regex> = LazyLock::new(|| compile($pattern));)*
    };
}

/// What the patterns share, as `<NAME>`.
const PARTS: [(&str, &str); 12] = [
    ("<LOG_IN>", r"(?:\b(?:log|sign)(?:s|ged|ed|ging|ing)?[ -]?(?:in|on)\b|登录|登陆|登入)"),
    ("<PAGE>", r"(?:\b(?:page|screen|view|homepage)\b|页面|界面|页)"),
    ("<THE>", r"(?:(?:the|a|an|its|that|this|my|their|his|her) )"),
    ("<WHO>", r"(?:(?:the )?(?:user|tester|visitor|guest|browser|customer)|you|i|we|he|she|they|it|用户|浏览器|系统)"),
    ("<IS>", r"(?:is|are|be|was|were|gets?|stays?|remains?)"),
    ("<SHOWN>", r"(?:shown|displayed|visible|listed|present|there|back|rendered|available|included|found)"),
    (
        "<SHOWS>",
        r"(?:shows?|showing|displays?|says?|reads?|lists?|contains?|includes?|has|have|sees?|offers?|greets? .*? with|reports?)",
    ),
    ("<显示>", r"(?:显示|展示|提示|出现|包含|列出|看到|可见|弹出|存在|有)"),
    ("<NOT>", r"(?:not|n't|never|no longer)"),
    ("<RIGHT>", r"(?:correct|valid|right|usual|正确的?|有效的?)"),
    ("<WRONG>", r"(?:wrong|incorrect|invalid|bad|错误的?|无效的?)"),
    ("<API>", r"(?:\b(?:rest )?api\b|接口|后台|后端)"),
];

fn compile(pattern: &str) -> Regex {
    let whole = PARTS.iter().fold(pattern.to_owned(), |text, (name, part)| text.replace(name, part));
    // Chinese runs on into English words, so only ASCII letters make a word's edge.
    Regex::new(&format!("(?i){}", whole.replace(r"\b", r"(?-u:\b)"))).expect("a valid pattern")
}

patterns! {
    QUOTATION = r#""[^"]*"|“[^”]*”|「[^」]*」|【[^】]*】|《[^》]*》|‘[^’]*’|`[^`]*`|(?-u:\B)'[^']*'(?-u:\B)"#;
    /// Its groups are the joints that end a sentence, that list things, and that only order them.
    JOINT = r"([;；。！]|[.!](?:\s|$))|(,? and\b(?: then\b)?|、|,\s|，|以及|和|与|及)|(,? \bthen\b|->|→|=>| [-–—]+ |——|，?(?:然后|接着|随后|之后|以后|并且|并|且|但是?|后)|,? \bbut\b)";
    /// These hold a joint's word, and join nothing.
    INSEPARABLE = r"\([^()]*\)|（[^（）]*）|\bin both [^,.;]+? and|后台|后端|最后|后退|合并|后面|(?:user ?name|e-?mail|account|\bas)(?: \S+)? and <THE>?(?:<RIGHT> |<WRONG> )?password|(?:用|以)[^，。；]{0,30}(?:和|与)[^，。；]{0,8}密码[^，。；]{0,30}登[录陆]";
    LEAD_IN = r"^(?:[-*•] *|(?:and|then|next|now|first|finally|afterwards|after that|please|just|try to|try|attempt to|so|also|i|you|we|(?:the )?user)\b,? *|再|先|最后|尝试|直接|请)+";
    /// Of a line that is no section of a written case. Its groups are for a precondition and for a result.
    LABEL = r"^(?:(given|set-?up|data|arrange|background|准备(?:数据)?|数据准备)|(then|result|check|assert|结果)|when|actions?|act|操作) ?(?P<note>[(（][^)）]*[)）])? ?[:：] *";
    /// These change nothing that happens on a page.
    NOISE = r"\b(?:as well|too|both|straight|directly|right away|in (?:the|that|this) same (?:session|browser|tab)|(?:in|with|via|through|from) the (?:browser|ui|web ui))\b|直接|用?同一个?(?:登录态|会话)下?|在?浏览器[中里]|一下";
    /// Any of these makes a sentence one about pages.
    ABOUT_PAGES = r"<PAGE>|\b(?:click|tap|hover|browser|button|redirected|top bar|nav ?bar|navigation bar)|\b(?:open|visit|go to|navigate to) /|点击|单击|按钮|浏览器|跳转|悬停|(?:打开|访问) ?/";
    /// A page of an API's results.
    PAGING = r"\bpage[ _]?(?:\d|size|number|no\b|one|two|three)|\b(?:per|first|second|third|next|last) page|第.{1,2}页|每页|分页|页码|下一页";
    BY_API = r"\(?(?:\b(?:(?:was|were|is|are|has been|have been) )?(?:created|made|placed|set up|prepared) )?\b(?:by|via|through|using|with|over|in|from) (?:the |an )?<API>(?: calls?)?\)?|^<API> ?[:：]?|(?:已经?)?(?:通过|使用|调用|用|走|经)? ?<API>(?: ?接口)?";
    /// They say what every plan does anyway.
    ANYWAY = r"\b(?:fresh|brand[- ]new|uniquely[- ]named|throwaway|(?:with|under) an? (?:unique|random) name)\b|[(（]?名称?字?(?:唯一|随机)[)）]?|唯一名称的|全新的";

    AS_A_GUEST = r"(?:^|\b)(?:<WHO> )?(?:(?:is|are|am|while|when) )?(?:as an? (?:guest|visitor|anonymous \w+)|(?:without|not|nobody is|no one is|no user is) <LOG_IN>|(?:logged|signed)[ -]out\b|anonymous(?:ly)?\b|^guest(?: user| session)?$|no (?:login|session)\b)|(?:用户)?(?:处于|在)?(?:未|不|没有?)登录(?:状态下?|时|的情况下)?|以?(?:游客|访客)(?:身份|状态)?";
    WHILE_LOGGED_IN = r"\b(?:(?:while|when|once) <LOG_IN>|(?:logged|signed)[ -]in)(?: as (?P<user>\S+))?|\bas (?P<name>\S+)$|^as (?P<first>\S+)|(?:在)?已?登录状态下";
    LOGS_IN = r"^(?P<before>.*?)<LOG_IN>(?P<after>.*)$";
    PASSWORD = r"(?:\b(?:with|using|and) |和|与|、|用|使用)?<THE>?(?:(?P<wrong><WRONG>) ?|<RIGHT> ?)?(?:password|密码|credentials)(?: ?[:：=为是])? ?(?P<value>[^\s\p{Han}]+)?|/ ?(?P<paired>\S+)";
    AROUND_A_USER = r"\b(?:(?:on|from|at|via) the <LOG_IN> (?:<PAGE>|form)|as|with|using|the|an?|user ?name|user|account|is|are|am|already|has|been|and|successfully|to the site|on the page|in the (?:browser|ui)|via the ui|from|again|unknown|non-?existent)\b|<RIGHT>|不存在的|已经?|身份|使用|用户名?|账号|帐号|用|以|的|成功|网页上?|页面上?|浏览器|在|和";
    IS_REGISTERED = r"^(?:<THE>?(?:test )?(?:user|account) )?(?:\S+ )?(?:(?:is|has|has been)(?: already)? registered)(?: (?:with|under|as) <THE>?(?:\w+ )?\S+)?$|^(?:用户|账号|帐号)[^，]{0,20}?(?:已经?注册|已?存在)|^已注册|^(?:其|用户)?昵称(?:为|是)";

    STARTS_THE_BROWSER = r"^(?:open|start|launch) <THE>?browser$|^(?:打开|启动)浏览器$";
    /// Where an action takes place, before it or behind it.
    ON_A_PAGE = r"^(?:on|in|from|at) (?P<page>.+?<PAGE>),? ?(?P<rest>.*)$|^(?P<first>.+?) (?:on|in|from) (?P<behind><THE>.*?<PAGE>)$";
    OPEN = r"^(?:(?:opens?|reopen|visits?|views?|load|browse(?: to)?|access|(?:go(?:es)?|navigates?|head|return|go back|come back) to|(?:is|am|are) on|on) |(?:重新)?(?:打开|进入|访问|前往|回到|返回|来到|查看|浏览|位于|已在))(?P<page>.+)$";
    RELOAD = r"^(?:reload|refresh)(?: <THE>?(?:\w+ )?page| it)?$|^(?:刷新|重新加载)(?:.{0,4}页面?)?$";
    KEY = r"^(?:press(?:es)?|hits?|按下?|敲|点击?)? ?(?:the )?(?P<key>enter|return|回车|tab|escape|esc)(?: key|键)?(?:搜索|提交)?$";
    CLICK = r"^(?:(?:left-)?(?:clicks?|taps?|press(?:es)?|hits?|push|follow)(?: on)? |(?:switch|go) to |点击|单击|点选|点开|点一下|点|按下|切换?到)(?P<target>.+)$";
    HOVER = r"^(?:(?:hover|mouse|move the mouse)(?: over| on| to)? |(?:把|将)?(?:鼠标)?(?:悬停|悬浮|移动?)(?:在|到)?)(?P<target>.+?)(?:上方?)?$";
    TICK = r"^(?:(?P<off>uncheck |untick |deselect |turn off |取消勾选|取消选中)|check |tick |turn on |enable |勾选上?|勾上|选中)(?P<target>.+)$";
    FILL = r"^(?:(?:enters?|types?|inputs?|fills?(?: in| out)?|put|write|provide|sets?|change|key in|paste|give) (?P<rest>.+)|(?:在|把|将|给)?(?P<field>.*?)(?:中|里|内|处)?(?:输入框?(?:中|里|内)?输入|输入|填写|填入|填上|填|录入|设置为|设为|修改为|改为|改成|写)(?P<value>.+))$";
    EMPTIES = r"^(?:leave|keep) (?P<field>.+) (?:empty|blank)$|^(?:clear |清空|不填写?|不输入)(?P<cleared>.+)$|^(?P<left>.+?)(?:留空|不填写?)$";
    SELECT = r"^(?:(?:selects?|chooses?|picks?) (?P<rest>.+)|(?:在|从|把|将)?(?P<field>.*?)(?:中|里)?(?:选择|选为|选成|选)(?P<value>.+))$";
    SEARCH = r"^(?:(?:search(?:es)?|look)(?: (?:the )?[a-z]+)?? (?:for|up) |search |(?:在搜索框[中里]?)?(?:搜索|查找|查询|搜)(?:关键[词字])?)(?P<value>.+)$";
    FILTER = r"^(?:(?:filter|sort|narrow)(?: <THE>?[a-z]+)?? (?:by|to|on) (?P<by>.+)|(?:按照?|根据|用)(?P<first>.+?)(?:进行)?(?:筛选|过滤|排序)|(?:筛选|过滤)出?(?P<last>.+))$";
    UPLOAD = r"^(?:upload |attach |上传)(?:<THE>?file |文件)? ?(?P<file>[^\s\p{Han}]+)(?: ?(?:to|in|as|with|到) ?(?P<field>.+))?$";
    SUBMIT = r"^submit(?: <THE>?(?:\w+ )?form| it)?$|^提交(?:表单)?$";
    SLEEP = r"^(?:wait|sleep|pause|等待?)(?: for)? ?(?:\d|a (?:few|moment|second|while)|几|一会)";

    /// What makes a claim of a fragment, and says nothing else.
    VERIFY = r"^(?:(?:check|verify|confirm|assert|ensure|make sure|expect|observe|see|wait until|wait for)(?: that| whether)? |(?:检查|验证|确认|校验|预期|期望|等待)[:：]?)";
    ADVERB = r"\b(?:should|must|will|shall|still|now|also|again|then|automatically|immediately|exactly|afterwards|does|do|can|eventually)\b|仍然|仍旧|仍|依然|依旧|应该|应当|应|将会|会|自动|同时|也|都|均|能够?|可以|此时|重新";
    LOAD_TIME = r"^(?:(?P<page>.*?) ?(?:(?:finishes |is )?load(?:s|ed|ing)?|opens?|renders?|appears?) |load(?:ing)? time <IS> )(?:with)?(?:in )?(?:under |less than |at most |below )?(?P<time>[\d.]+) ?(?P<unit>s|secs?|seconds?|ms|milliseconds)$|^(?P<named>.*?)(?:的)?(?:加载(?:时间|耗时)(?:不超过|小于|少于|在)|在)? ?(?P<amount>[\d.]+|[一两二三五十]) ?(?P<measure>秒|s|毫秒|ms)钟? ?(?:以?之?内)?(?:完成加载|加载(?:完成|完毕|出来)?|打开)?$";
    ADDRESS = r"^<THE>?(?:page |current |browser )?(?:url|address|path)(?: bar)? (?:(?P<part>contains?|includes?|has)|(?P<end>ends? (?:with|in))|<IS>|becomes?|changes? to|equals?|shows?) (?P<value>\S+)$|^(?:页面|当前|浏览器)?的? ?(?:url|地址栏?|网址|路径) ?(?:(?P<some>中?包含)|(?P<last>以)|为|是|变为|变成|停留在|保持为?) ?(?P<text>[^\s\p{Han}]+) ?(?:结尾)?$";
    TITLE = r"^<THE>?(?:page|browser|tab|window)(?:'s)?(?: tab)? title (?:(?P<part>contains?|includes?)|<IS>|reads?|equals?) (?P<value>.+)$|^(?:页面|浏览器|网页)的?标题 ?(?:(?P<some>中?包含)|为|是) ?(?P<text>.+)$";
    ARRIVES = r"^(?:<WHO> |<THE>?page )?(?:(?:<IS> |am )?(?:(?:redirect(?:s|ed)?|taken|sent|bounced|forwarded|brought|return(?:s|ed)?|go(?:es)?|navigates?|moves?|leads?|jumps?)(?: back)? to|(?:lands?|landed|ends? up|arrives?|stays?|remains?)(?: back)? (?:on|at|in)|back (?:on|at|to))|(?:<IS>|am) (?:on|at)) (?P<page>.+)$|^(?:<WHO>|页面)?被?(?:成功)?(?:跳转回?(?:到|至)?|跳回|跳到|重定向(?:到|至)|停留在|留在|转到|来到)(?P<named>.+)$";
    /// Only as an expected result do these tell where the browser is.
    IS_THERE = r"^(?:on |(?:<WHO>|页面)?(?:成功)?(?:进入|回到|返回|打开|在))(?P<page>.+)$";
    OPENS = r"^(?P<page>.+?) ?(?:opens?|loads?|<IS> (?:open(?:ed)?|loaded|<SHOWN>)|appears?|comes? up|正常?打开)$";
    HAS_OPENED = r"^[^,;，；\x22“]*<PAGE> ?(?:opens|loads|appears|is (?:open(?:ed)?|loaded|shown|displayed)|正常?(?:打开|显示|加载|展示))\W*$|^(?:成功)?(?:进入|打开|显示).*<PAGE>\W*$";
    STATE = r"^(?P<target>.+?) ?(?:<IS> ?(?P<not><NOT>)? |(?:处于|为|是)?(?P<un>未|不|没有?)?(?:已|被)*)(?P<state>checked|ticked|unchecked|unticked|enabled|disabled|empty|blank|勾选|选中|可用|可点击|禁用|置灰|空)(?:状态)?$";
    CHANGES = r"^(?P<target>.+?) ?(?:(?:goes|changes|drops|falls|rises|went|turns) from |从|由)(?P<from>.+?) ?(?:to |变为|变成|降为|降到|升到)(?P<value>.+)$";
    EQUALS = r"^(?P<target>.+?)(?: (?:<IS>|equals?|becomes?|(?:changes?|drops?|goes|updates?|turns?|<IS> set) to|shows?|reads?|displays?|says|holds?|keeps?) ?(?P<not><NOT>)? |(?P<un>不再?)?(?:显示为|变更?为|变成|更新为|保持为?|等于|显示|还是|为|是)| ?[=:：])(?P<value>.+)$";
    SHOWS = r"^(?:(?P<where>.*?) ?(?P<not><NOT>)? )??(?:<SHOWS>|there <IS>(?P<never> ?<NOT>)?) (?P<what>.+)$|^(?P<place>.*?)(?:上|中|里|内)?(?P<un>不再|不|没|未)?<显示>了?(?P<thing>.+)$";
    IS_SHOWN = r"^(?P<what>.+?) (?:(?:<IS> ?)?(?P<not><NOT>)(?: <IS>)?(?: (?:<SHOWN>|appears?|shows? up|in|on))?|<IS> (?:(?P<gone>gone|hidden|absent|missing|removed)|<SHOWN>|in|on|among)|appears?|shows? up|shows?|(?P<went>disappears?|vanish(?:es)?))\b(?: (?:in|on|from|among))?(?P<where>.*)$|^(?P<thing>.+?)(?:(?P<un>不再|不|没有|未)?(?:显示|出现|可见|存在)|(?P<away>消失))了?(?:在(?P<place>.+?)(?:上|中|里)?)?$";
    /// In "A and B are gone", what A shares.
    SHARED_END = r"\b(?:(?:button|link|field)s )?(?:are|appear|disappear|were)\b.*$|\b(?:buttons|links|fields)$|(?:都|均|各).+$| to <THE>.+$";
    NONE_OF = r"^(?:no |没有|无)(?P<what>.+?)(?: any ?more)?$";
    THE_SAME_TEXT = r"^(?:it|(?:that|this|the same) (?:text|value)|该(?:文本|内容|文字)|这段(?:文本|文字|话))$";
    /// The verbs of filling in one field and sending it.
    SENDS = r"^(?:post|add|leave|write|submit|send|use|redeem) |^(?:发表|发布|提交|添加|发送|使用)";
    ONLY = r"^(?:only|just) |^(?:只|仅)剩?";
    COUNTED = r"^(?P<count>\d+|one|a single|two|three|four|five|six|[一两二三四五六]) ?(?:[个条件项行款])? ?(?P<noun>[^\d].*)?$";

    /// The kind of a control, beside its name.
    KIND = r"\b(?:(?P<button>buttons?)|(?P<link>links?)|(?P<tab>tabs?)|(?P<heading>heading)|(?:text ?|check ?|input |drop-?down )?(?:box|field|area)|input|drop-?down|option|icon|menu item)\b|(?P<knob>按钮)|(?P<anchor>链接)|(?P<sheet>标签页|页签|选项卡)|(?:输入|文本|复选|下拉)?框|字段|选项|图标";
    TOP_BAR = r"\b(?:top ?bar|nav(?:igation)?(?: ?bar| menu)?|header|menu bar)\b|顶部(?:导航)?栏?|导航栏?|顶栏";
    LISTING = r"\b(?:(?:search )?results?|list(?:ing)?|table|listed)\b|(?:搜索)?结果|列表|表格";
    /// Words that only say that something is text.
    WORDS_FOR_TEXT = r"\b(?:(?:error|success|confirmation|warning|flash|validation|empty[- ]state|welcome) )?(?:message|error|text|notice|banner|alert|notification|warning|words?|hint|note|greeting|counter|badge|toast|entry|heading|line)s?\b(?: ?:| saying| reading| that says)?|(?:错误|成功)?(?:提示|消息|信息|文案|文字|文本|字样)[:：]?|错误|报错";
    /// Here "list" is no verb.
    THE_LIST_SHOWS = r"\blist( +(?:<NOT> )?<SHOWS> )";
    THE_VALUE_OF = r"^(?:the )?(?:value|content|text) (?:of|in) |(?:'s value|的值|的内容)$";
    PAGE_WORD = r"<PAGE>|\b(?:tab|form)\b";
    /// In "the new order's page", it is the order that is new.
    OF_A_NEW_THING = r"\b(?:new(?:ly created)?|created) (?P<thing>\w+)(?:'s|’s)|(?:新建的|新创建的|刚创建的)(?P<made>.)";
    PATH = r"(?:^|\b(?:at|path|url) |\(|（| )(?P<path>/[^\s\p{Han}()（）]*)[)）]?";
    /// Words about a value, which are not the value.
    NO_VALUE = r"^(?:(?:un)?changed|empty|blank|spaces?|whitespace|zero|negative|positive|different|emoji|空|负数|正数|不变)$|\b(?:characters|chars|letters|digits|spaces)$|字符|空格|空白|超长";
    /// After a value, these go on with the sentence.
    GOES_ON = r"\b(?:or|nor|after|before|when|until|if|than|again|yet)\b|或";
    /// A check that something is shown tells neither where in a list it is nor how often.
    RANK = r"\b(?:once|twice|first|last|at the (?:top|bottom|end))\b|一次|第一|最[上下前后]";
    /// How a value is described that the case does not give.
    DESCRIBED = r"^<THE>?(?:(?P<right><RIGHT>)|(?P<wrong><WRONG>)|(?P<same>same|相同的?|同样的?)|(?:一个)?(?:unique|random|new|fresh|any|some|唯一的?|随机的?|任意的?)) ?(?P<field>.*)$";
}

/// The first of the groups that took part.
pub(super) fn group<'t>(found: &regex::Captures<'t>, names: &[&str]) -> Option<&'t str> {
    names.iter().find_map(|name| found.name(name)).map(|part| part.as_str().trim())
}

pub(super) fn without(pattern: &Regex, text: &str) -> String {
    pattern.replace_all(text, " ").split_whitespace().collect::<Vec<_>>().join(" ")
}
