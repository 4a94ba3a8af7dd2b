//! The protocol: a server behind a socket, and the relay that a CLI starts in its place.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::Path;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use tokio::net::UnixListener;
use tokio::task::JoinSet;

use super::Responder;

/// The hidden subcommand that runs [`relay`].
pub const RELAY_COMMAND: &str = "mock-mcp";

#[derive(Clone)]
struct Handler {
    server: String,
    responder: Responder,
}

/// Serves every client that connects, until the future is dropped.
pub(super) fn listen(
    socket: &Path,
    server: &str,
    responder: &Responder,
) -> io::Result<impl Future<Output = ()> + use<>> {
    let listener = UnixListener::bind(socket).map_err(|error| {
        let fix = match error.kind() {
            io::ErrorKind::InvalidInput => "set TMPDIR to a folder with a shorter path",
            _ => "run skillexam where it may open a Unix socket",
        };
        let socket = socket.display();
        io::Error::other(format!("the mock MCP server cannot listen at {socket}: {error}; {fix}"))
    })?;
    let handler = Handler { server: server.to_owned(), responder: responder.clone() };
    Ok(async move {
        let mut sessions = JoinSet::new();
        while let Ok((stream, _)) = listener.accept().await {
            let handler = handler.clone();
            sessions.spawn(async move {
                if let Ok(session) = handler.serve(stream).await {
                    let _ = session.waiting().await;
                }
            });
        }
    })
}

/// Joins stdin and stdout to a server's socket, until the server has no more to say.
pub fn relay(socket: &Path) -> io::Result<()> {
    let from_server = UnixStream::connect(socket)?;
    let to_server = from_server.try_clone()?;
    std::thread::spawn(move || {
        let _ = pass_on(io::stdin(), &to_server);
        let _ = to_server.shutdown(Shutdown::Write);
    });
    pass_on(&from_server, io::stdout())
}

/// `io::copy` would hold a message back in a buffer, or lock a pipe while it waits for more.
fn pass_on(mut from: impl Read, mut to: impl Write) -> io::Result<()> {
    let mut buffer = [0; 8192];
    loop {
        match from.read(&mut buffer)? {
            0 => return Ok(()),
            length => to.write_all(&buffer[..length]).and_then(|()| to.flush())?,
        }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new(self.server.clone(), "1.0.0"))
    }

    async fn list_tools(
        &self,
        _page: Option<PaginatedRequestParams>,
        _context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let offers = self.responder.tools(&self.server).into_iter();
        let tools = offers.map(|offer| Tool::new(offer.name, offer.description, offer.schema));
        Ok(ListToolsResult::with_all_items(tools.collect()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        _context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let input = request.arguments.unwrap_or_default().into();
        let result = match self.responder.call(&self.server, &request.name, input) {
            Ok(reply) => CallToolResult::success(vec![ContentBlock::text(reply)]),
            Err(error) => CallToolResult::error(vec![ContentBlock::text(error)]),
        };
        Ok(result.into())
    }
}
