// The sockets of the gRPC servers that were made through the shim. These functions never follow their pointer.
#pragma once

namespace tensorflow {
class ServerInterface;
}

namespace tfraw::servers {

using tensorflow::ServerInterface;

// Whether it is such a server, closed or not.
bool has_sockets(const ServerInterface* server);
bool is_closed(const ServerInterface* server);
void wait_until_closed(const ServerInterface* server);

// Ends its listening and its connections. False for any other server.
bool close_sockets(const ServerInterface* server);

// False if a session of this process calls it directly, and so would outlive it.
bool forget_if_unused(const ServerInterface* server);

// The last one that this thread has made since it last asked, or null.
const ServerInterface* take_newest();

}  // namespace tfraw::servers
