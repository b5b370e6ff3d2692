//! Commands to the Unix socket on which each .NET process listens, as `ipc-protocol.md` in
//! dotnet/diagnostics describes them.

use super::session::{Provider, VERBOSE};
use anyhow::{Context, Result, ensure};
use std::io::{Read, Write};
use std::os::unix::net::UnixStream;
use std::path::Path;
use std::time::Duration;

const MAGIC: &[u8] = b"DOTNET_IPC_V1\0";
const HEADER_BYTES: usize = 20;
/// A command set and a command.
const COLLECT_TRACING_2: [u8; 2] = [2, 3];
const STOP_TRACING: [u8; 2] = [2, 1];
const OK: [u8; 2] = [0xff, 0];

const BUFFER_MEGABYTES: u32 = 64;
const NETTRACE_FORMAT: u32 = 1;
const ANSWER_WITHIN: Duration = Duration::from_secs(5);

/// Gives the new session's id and its events. With a rundown, it ends by listing all code.
pub fn start_tracing(socket: &Path, providers: &[Provider], with_rundown: bool) -> Result<(u64, UnixStream)> {
    let stream = UnixStream::connect(socket).context("its diagnostics socket cannot be reached")?;
    let id = command(&stream, COLLECT_TRACING_2, &configuration(with_rundown, providers))?;
    stream.set_read_timeout(None)?;
    Ok((id, stream))
}

/// Returns once the session's last events have been read.
pub fn stop_tracing(socket: &Path, id: u64) -> Result<()> {
    command(&UnixStream::connect(socket)?, STOP_TRACING, &id.to_le_bytes()).map(drop)
}

fn configuration(with_rundown: bool, providers: &[Provider]) -> Vec<u8> {
    let mut bytes = [BUFFER_MEGABYTES, NETTRACE_FORMAT].map(u32::to_le_bytes).concat();
    bytes.push(with_rundown.into());
    bytes.extend((providers.len() as u32).to_le_bytes());
    for (name, keywords) in providers {
        bytes.extend(keywords.to_le_bytes());
        bytes.extend([VERBOSE, name.len() as u32 + 1].map(u32::to_le_bytes).concat());
        bytes.extend(name.encode_utf16().chain([0]).flat_map(u16::to_le_bytes));
        let filter_length = 0_u32;
        bytes.extend(filter_length.to_le_bytes());
    }
    bytes
}

/// Sends a command, and gives the session id with which the runtime answers.
fn command(mut stream: &UnixStream, command: [u8; 2], payload: &[u8]) -> Result<u64> {
    let size = (HEADER_BYTES + payload.len()) as u16;
    stream.set_read_timeout(Some(ANSWER_WITHIN))?;
    stream.write_all(&[MAGIC, &size.to_le_bytes(), &command, &[0, 0], payload].concat())?;
    let (mut header, mut id) = ([0; HEADER_BYTES], [0; 8]);
    stream.read_exact(&mut header).context("it did not answer on its diagnostics socket")?;
    ensure!(header.starts_with(MAGIC) && header[16..18] == OK, "it refused a tracing command");
    stream.read_exact(&mut id)?;
    Ok(u64::from_le_bytes(id))
}
