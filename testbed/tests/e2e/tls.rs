//! A private certificate authority and a client certificate, against OpenSSL's server.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::Sandbox;
use crate::{Running, output, skillflow};

fn openssl(sandbox: &Sandbox, arguments: &str) -> Command {
    let mut command = Command::new("openssl");
    command.current_dir(sandbox.path()).args(arguments.split(' '));
    command
}

/// `ca` issues `server` and `client`, and `other` nothing. Each is a `.pem` and a `.key`.
pub fn make_certificates(sandbox: &Sandbox) {
    let issued = " -CA ca.pem -CAkey ca.key -addext basicConstraints=CA:FALSE -addext subjectAltName=IP:127.0.0.1";
    for (name, rest) in [("ca", ""), ("other", ""), ("server", issued), ("client", issued)] {
        let files = format!("-subj /CN={name} -keyout {name}.key -out {name}.pem");
        output(&mut openssl(sandbox, &format!("req -x509 -newkey rsa:2048 -nodes {files}{rest}")));
    }
}

#[test]
#[ignore = "run by e2e/run"]
fn a_private_authority_and_a_client_certificate_are_used() {
    let sandbox = skillflow();
    make_certificates(&sandbox);
    let serve = "s_server -accept 127.0.0.1:0 -www -cert server.pem -key server.key -CAfile ca.pem -Verify 1 -verify_return_error";
    let mut server = Running(openssl(&sandbox, serve).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned())).unwrap();

    let with = |keys: &str| {
        let config = format!(
            "[services.api]\nbase_url = \"https://{address}\"\n{keys}\n[skills.page]\nmethod = \"GET\"\npath = \"/\""
        );
        std::fs::write(sandbox.path().join("skillflow.toml"), config).unwrap();
        let shows_client = json!({"step": "page", "op": "contains", "expected": "CN=client"});
        sandbox.replays(json!({"plan": [{"skill": "page"}], "asserts": [shows_client]}))
    };
    let client = "client_cert = \"client.pem\"\nclient_key = \"client.key\"";
    with(&format!("ca_cert = \"ca.pem\"\n{client}")).exits(0);
    with(client).exits(4).says("ca_cert");
    with(&format!("ca_cert = \"other.pem\"\n{client}")).exits(4).says("ca_cert");
    with("ca_cert = \"ca.pem\"").exits(4).says("client_cert");
    with("ca_cert = \"ca.key\"").exits(2).says("services.api.ca_cert");
    with("client_cert = \"client.pem\"").exits(2).says("client_key");
}
