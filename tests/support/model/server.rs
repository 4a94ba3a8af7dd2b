//! Accepts connections, asks the script, and keeps what it was sent.

use std::io::{self, Read};
use std::net::{Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, Weak};
use std::thread::{self, JoinHandle};

use serde_json::json;

use super::http::{HttpRequest, HttpResponse};
use super::reply::{BYTES_PER_TOKEN, Delivery, Reply};
use super::request::Request;
use super::strict::{self, Service};
use super::{nth_or_last, protocol};

/// Stops when dropped. A panic in the script fails the test at that point.
pub struct ModelServer {
    address: SocketAddr,
    state: Arc<State>,
    acceptor: Option<JoinHandle<()>>,
}

type Script = Box<dyn Fn(&Request) -> Reply + Send + Sync>;

struct State {
    script: Script,
    posing_as: Option<Service>,
    requests: Mutex<Vec<Request>>,
    stopping: AtomicBool,
}

impl ModelServer {
    /// Requests are served in parallel, so a script may block without holding up the others.
    pub fn start(script: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Self {
        Self::listen(None, Box::new(script))
    }

    /// Also asks for that service's paths and for a key.
    pub fn posing_as(
        service: Service,
        script: impl Fn(&Request) -> Reply + Send + Sync + 'static,
    ) -> Self {
        Self::listen(Some(service), Box::new(script))
    }

    fn listen(posing_as: Option<Service>, script: Script) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).expect("a loopback port");
        let state = Arc::new(State {
            script,
            posing_as,
            requests: Mutex::default(),
            stopping: AtomicBool::new(false),
        });
        Self {
            address: listener.local_addr().expect("a bound address"),
            state: Arc::clone(&state),
            acceptor: Some(thread::spawn(move || state.accept(&listener))),
        }
    }

    /// Gives the nth request the nth reply, whoever sends it; the last reply repeats.
    /// Unlike `in_order`, this moves on at a retry, so it can play a fault that clears.
    pub fn replying(replies: impl Into<Vec<Reply>>) -> Self {
        let replies = replies.into();
        let served = AtomicUsize::new(0);
        Self::start(move |_| nth_or_last(&replies, served.fetch_add(1, Ordering::SeqCst)))
    }

    /// `http://127.0.0.1:PORT`, with no path. Any prefix, such as `/v1`, may be added.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// Every request for a completion so far, in order of arrival.
    pub fn requests(&self) -> Vec<Request> {
        self.state.requests.lock().unwrap().clone()
    }

    /// Whether `text` has reached the model in any request.
    pub fn received(&self, text: &str) -> bool {
        self.requests().iter().any(|request| request.contains(text))
    }
}

impl Drop for ModelServer {
    fn drop(&mut self) {
        self.state.stopping.store(true, Ordering::SeqCst);
        // Only a connection wakes a blocked `accept`.
        let _ = TcpStream::connect(self.address);
        let panicked = self.acceptor.take().is_some_and(|acceptor| acceptor.join().is_err());
        assert!(!panicked || thread::panicking(), "the model's script panicked");
    }
}

impl State {
    fn accept(&self, listener: &TcpListener) {
        thread::scope(|scope| {
            let mut connections = Vec::new();
            for stream in listener.incoming().flatten().map(Arc::new) {
                if self.stopping.load(Ordering::SeqCst) {
                    break;
                }
                connections.push(Arc::downgrade(&stream));
                // A client may go away at any moment, so an I/O error is no fault of the test.
                scope.spawn(move || drop(self.serve(&stream)));
            }
            for stream in connections.iter().filter_map(Weak::upgrade) {
                let _ = stream.shutdown(Shutdown::Both);
            }
        });
    }

    fn serve(&self, mut stream: &TcpStream) -> io::Result<()> {
        match self.answer(HttpRequest::read(stream)?) {
            Delivery::Send(response) => response.write(stream),
            Delivery::DropConnection => stream.shutdown(Shutdown::Both),
            Delivery::Hang => stream.read_to_end(&mut Vec::new()).map(drop),
        }
    }

    fn answer(&self, http: HttpRequest) -> Delivery {
        let Some(protocol) = protocol::for_path(&http.path).filter(|_| http.method == "POST")
        else {
            return Delivery::Send(answer_housekeeping(&http));
        };
        let request = match Request::parse(http, protocol) {
            Ok(request) => request,
            Err(error) => {
                let body = protocol.error_body(400, &error.to_string());
                return Delivery::Send(HttpResponse::json(400, body));
            }
        };
        let id = {
            let mut requests = self.requests.lock().unwrap();
            requests.push(request.clone());
            requests.len()
        };
        if let Err((status, message)) = strict::check(&request, self.posing_as) {
            return Delivery::Send(HttpResponse::json(
                status,
                protocol.error_body(status, &message),
            ));
        }
        (self.script)(&request).encode(protocol, &request, id)
    }
}

/// Token counts and probes are no part of a conversation, so the script never sees them.
fn answer_housekeeping(http: &HttpRequest) -> HttpResponse {
    if http.path.contains("count_tokens") || http.path.contains("countTokens") {
        let tokens = http.body.len().div_ceil(BYTES_PER_TOKEN);
        HttpResponse::json(200, json!({"input_tokens": tokens, "totalTokens": tokens}))
    } else {
        HttpResponse::json(404, "")
    }
}
