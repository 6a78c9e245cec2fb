//! A private certificate authority and a client certificate, against OpenSSL's server.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use serde_json::json;

use crate::support::{Ended, Sandbox};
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

/// Starts OpenSSL's server, and gives its address.
fn serve(sandbox: &Sandbox, options: &str) -> (Running, String) {
    let mut command = openssl(sandbox, &format!("s_server -accept 127.0.0.1:0 -www {options}"));
    let mut server = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut lines = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().map(Result::unwrap);
    let address = lines.find_map(|line| Some(line.strip_prefix("ACCEPT ")?.to_owned())).unwrap();
    (server, address)
}

/// Expects `text` on the server's page, with `keys` in the service's table.
fn shows(sandbox: &Sandbox, address: &str, keys: &str, text: &str) -> Ended {
    let config = format!(
        "[services.api]\nbase_url = \"https://{address}\"\n{keys}\n[skills.page]\nmethod = \"GET\"\npath = \"/\""
    );
    std::fs::write(sandbox.path().join("skillflow.toml"), config).unwrap();
    sandbox.replays(
        json!({"plan": [{"skill": "page"}], "asserts": [{"step": "page", "op": "contains", "expected": text}]}),
    )
}

#[test]
#[ignore = "run by e2e/run"]
fn a_self_signed_certificate_is_trusted_only_where_it_is_named() {
    let sandbox = skillflow();
    make_certificates(&sandbox);
    let (_server, address) = serve(&sandbox, "-cert ca.pem -key ca.key");
    shows(&sandbox, &address, "ca_cert = \"ca.pem\"", "s_server").exits(0);
    for keys in ["", "ca_cert = \"other.pem\""] {
        let ended = shows(&sandbox, &address, keys, "s_server").exits(4).says("self-signed");
        assert_eq!(ended.text().matches("request   GET").count(), 1, "{}", ended.text());
    }
}

#[test]
#[ignore = "run by e2e/run"]
fn a_private_authority_and_a_client_certificate_are_used() {
    let sandbox = skillflow();
    make_certificates(&sandbox);
    let (_server, address) =
        serve(&sandbox, "-cert server.pem -key server.key -CAfile ca.pem -Verify 1 -verify_return_error");
    let with = |keys: &str| shows(&sandbox, &address, keys, "CN=client");
    let client = "client_cert = \"client.pem\"\nclient_key = \"client.key\"";
    with(&format!("ca_cert = \"ca.pem\"\n{client}")).exits(0);
    with(client).exits(4).says("ca_cert");
    with(&format!("ca_cert = \"other.pem\"\n{client}")).exits(4).says("ca_cert");
    with("ca_cert = \"ca.pem\"").exits(4).says("client_cert");
    with("ca_cert = \"ca.key\"").exits(2).says("services.api.ca_cert");
    with("client_cert = \"client.pem\"").exits(2).says("client_key");
}
