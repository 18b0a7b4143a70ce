//! The genai client against a server on loopback.
#![cfg(test)]

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::json;
use skill_improve::{Client, ClientConfig, InvalidConfig, Model, ModelError, Prompt};

/// Answers each request with the next of `replies`, and hangs up. On an empty one it says nothing
/// until the client does. The requests come back through the channel.
fn serve(replies: &[String]) -> (ClientConfig, Receiver<String>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut config = ClientConfig::new("openai", "small");
    config.address = Some(format!("http://{}/v1", listener.local_addr().unwrap()));
    let (replies, (requests, seen)) = (replies.to_vec(), channel());
    std::thread::spawn(move || {
        for reply in replies {
            let mut stream = BufReader::new(listener.accept().unwrap().0);
            let mut request = String::new();
            while stream.read_line(&mut request).unwrap() > 2 {}
            let length = request.lines().find_map(|line| line.strip_prefix("content-length: "));
            let length = length.unwrap().parse().unwrap();
            stream.by_ref().take(length).read_to_string(&mut request).unwrap();
            let _ = requests.send(request);
            stream.get_mut().write_all(reply.as_bytes()).unwrap();
            if reply.is_empty() {
                let _ = stream.read(&mut [0]);
            }
        }
    });
    (config, seen)
}

fn http(status_and_headers: &str, body: &str) -> String {
    let length = body.len();
    format!(
        "HTTP/1.1 {status_and_headers}\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n\r\n{body}"
    )
}

fn answer(finish_reason: &str) -> String {
    let message = json!({"role": "assistant", "content": "<think>Hm.</think>Hello"});
    http(
        "200 OK",
        &json!({"choices": [{"message": message, "finish_reason": finish_reason}]}).to_string(),
    )
}

fn ask(config: ClientConfig) -> Result<String, ModelError> {
    Client::new(config).unwrap().complete(&Prompt::new("Be brief.", "Greet."))
}

#[test]
fn the_prompt_goes_to_the_configured_address_even_from_within_a_runtime() {
    let (mut config, seen) = serve(&[answer("stop")]);
    config.key = Some("sesame".into());
    assert!(!format!("{config:?} {:?}", Client::new(config.clone())).contains("sesame"));
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    assert_eq!(runtime.block_on(async { ask(config) }).unwrap(), "Hello");
    let request = seen.recv().unwrap();
    for part in ["POST /v1/chat/completions ", "Bearer sesame", "\"small\"", "Be brief.", "Greet."]
    {
        assert!(request.contains(part), "{part} in {request}");
    }
}

#[test]
fn errors_name_their_cause() {
    let whole = answer("stop");
    for (reply, cause) in [
        (http("401 Unauthorized", r#"{"error": "bad key"}"#), "bad key"),
        (http("500 Internal Server Error", "{}"), "500"),
        (http("200 OK", "<html>"), "invalid json"),
        (http("307 Temporary Redirect\r\nlocation: /elsewhere", ""), "307"),
        (whole[..whole.len() - 20].to_owned(), "end of file"),
    ] {
        let error = ask(serve(&[reply]).0).unwrap_err();
        assert!(matches!(&error, ModelError::Failed(text) if text.contains(cause)), "{error}");
    }
}

#[test]
fn a_rate_limit_is_waited_out_within_reason() {
    let limited =
        |seconds: u32| http(&format!("429 Too Many Requests\r\nretry-after: {seconds}"), "{}");
    assert_eq!(ask(serve(&[limited(0), limited(0), answer("stop")]).0).unwrap(), "Hello");
    for replies in [
        vec![limited(0), limited(0), limited(0), answer("stop")],
        vec![limited(3600), answer("stop")],
    ] {
        assert_eq!(ask(serve(&replies).0), Err(ModelError::RateLimited));
    }
}

#[test]
fn an_overloaded_service_is_tried_again() {
    for status in ["503 Service Unavailable", "529 Overloaded", "502 Bad Gateway"] {
        let overloaded = http(&format!("{status}\r\nretry-after: 0"), "{}");
        assert_eq!(ask(serve(&[overloaded, answer("stop")]).0).unwrap(), "Hello", "{status}");
    }
}

#[test]
fn a_billing_error_is_passed_on_and_not_retried() {
    for (status, words) in [
        ("429 Too Many Requests", "insufficient_quota: check your plan and billing details"),
        ("402 Payment Required", "Insufficient Balance"),
        ("400 Bad Request", "Your credit balance is too low"),
    ] {
        let refusal = http(status, &json!({"error": {"message": words}}).to_string());
        let error = ask(serve(&[refusal, answer("stop")]).0).unwrap_err();
        assert!(matches!(&error, ModelError::Failed(text) if text.contains(words)), "{error}");
    }
}

#[test]
fn a_filtered_answer_counts_as_cut_short() {
    let refusal = json!({"choices": [{"message": {"content": null, "refusal": "No."}, "finish_reason": "stop"}]});
    for (provider, reply) in [
        ("openai", answer("content_filter")),
        ("openai", http("200 OK", &refusal.to_string())),
        ("openai", http("400 Bad Request", r#"{"error": {"code": "content_filter"}}"#)),
        ("gemini", http("200 OK", r#"{"promptFeedback": {"blockReason": "SAFETY"}}"#)),
        ("gemini", http("200 OK", r#"{"candidates": [{"finishReason": "SAFETY"}]}"#)),
    ] {
        let (mut config, _) = serve(std::slice::from_ref(&reply));
        config.provider = provider.into();
        assert_eq!(ask(config), Err(ModelError::CutShort), "{reply}");
    }
}

#[test]
fn ollama_gets_a_context_that_fits() {
    let reply = |reason| {
        http("200 OK", &json!({"message": {"content": "Hello"}, "done_reason": reason}).to_string())
    };
    let (mut config, seen) = serve(&[reply("stop"), reply("stop"), reply("length")]);
    config.provider = "ollama".into();
    let client = Client::new(config).unwrap();
    for (bytes, tokens) in [(10, 4096), (60_000, 65_536)] {
        assert_eq!(client.complete(&Prompt::new("", "x".repeat(bytes))).unwrap(), "Hello");
        let request = seen.recv().unwrap();
        assert!(request.starts_with("POST /v1/api/chat "));
        assert!(request.contains(&format!("\"num_ctx\":{tokens}")));
    }
    assert_eq!(client.complete(&Prompt::new("", "Greet.")), Err(ModelError::CutShort));
}

#[test]
fn slow_and_cut_off_answers_are_errors() {
    assert_eq!(ask(serve(&[answer("length")]).0), Err(ModelError::CutShort));
    let (mut config, _) = serve(&[String::new()]);
    config.timeout = Duration::from_millis(100);
    assert_eq!(ask(config), Err(ModelError::TimedOut));
}

#[test]
fn a_mistake_in_the_configuration_is_named() {
    let unknown = Client::new(ClientConfig::new("opnai", "small")).unwrap_err();
    assert!(unknown.to_string().contains("openai"));
    let mut config = ClientConfig::new("openai", "small");
    assert_eq!(config.usual_key_env(), Some("OPENAI_API_KEY"));
    config.address = Some("localhost:8080".into());
    assert_eq!(config.usual_key_env(), None);
    assert!(matches!(Client::new(config), Err(InvalidConfig::Address(_))));
}
