//! Links can be taken away, and one policy covers sockets and HTTP.
