use super::with_a_browser;

const CASES: [&str; 2] = [
    "Precondition: the user is registered with the nickname qa-demo. 1. Open the login page. 2. Enter the correct username \
     and password. 3. Click Log in. Expected: the home page shows the nickname qa-demo and loads within 2 seconds",
    "前置条件：用户已注册，昵称为qa-demo。1. 打开登录页面。2. 输入正确的用户名和密码。3. 点击登录。\
     预期结果：首页显示昵称qa-demo，并且在2秒内加载完成",
];

#[test]
#[ignore = "run by e2e/run"]
fn a_written_login_case_passes_on_the_storefront_and_not_with_another_nickname() {
    let sandbox = with_a_browser();
    for case in CASES {
        sandbox.run(&["--demo", "ask", case]).exits(0).says("load_ms le 2000");
    }
    sandbox.run(&["--demo", "ask", &CASES[0].replace("qa-demo", "qa-dem")]).exits(1).says("qa-demo");
}
