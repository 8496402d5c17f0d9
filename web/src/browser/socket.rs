//! A WebSocket that carries bytes, and falls silent when it is dropped.

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use web_sys::{BinaryType, Event, MessageEvent, WebSocket};

pub enum SocketEvent {
    Opened,
    Frame(Vec<u8>),
    Closed,
}

pub struct Socket {
    socket: WebSocket,
    _listener: Closure<dyn Fn(Event)>,
}

impl Socket {
    /// Fails at once if the browser forbids the address, as it does `ws:` from an https page.
    pub fn open(url: &str, handler: impl Fn(SocketEvent) + 'static) -> Option<Self> {
        let socket = take_early(url).or_else(|| WebSocket::new(url).ok())?;
        socket.set_binary_type(BinaryType::Arraybuffer);
        let listener = Closure::<dyn Fn(Event)>::new(move |event: Event| {
            handler(match event.dyn_ref::<MessageEvent>() {
                Some(message) => SocketEvent::Frame(Uint8Array::new(&message.data()).to_vec()),
                None if event.type_() == "open" => SocketEvent::Opened,
                None => SocketEvent::Closed,
            });
        });
        set_listener(&socket, Some(listener.as_ref().unchecked_ref()));
        Some(Self { socket, _listener: listener })
    }

    pub fn is_open(&self) -> bool {
        self.socket.ready_state() == WebSocket::OPEN
    }

    /// Bytes that [`Self::send`] has queued and the network hasn't taken yet.
    pub fn backlog(&self) -> usize {
        self.socket.buffered_amount() as usize
    }

    pub fn send(&self, frame: &[u8]) {
        // A failure ends in a close event, which is where it is handled.
        let _ = self.socket.send_with_u8_array(frame);
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        set_listener(&self.socket, None);
        let _ = self.socket.close();
    }
}

/// The socket that start.js opened, if it is still of use. It may be open already.
fn take_early(url: &str) -> Option<WebSocket> {
    let (window, name) = (super::dom::window(), "earlySocket".into());
    let socket: WebSocket = js_sys::Reflect::get(&window, &name).ok()?.dyn_into().ok()?;
    let _ = js_sys::Reflect::delete_property(&window, &name);
    Some(socket).filter(|it| it.url() == url && it.ready_state() <= WebSocket::OPEN)
}

fn set_listener(socket: &WebSocket, listener: Option<&js_sys::Function>) {
    socket.set_onopen(listener);
    socket.set_onmessage(listener);
    socket.set_onclose(listener);
}
