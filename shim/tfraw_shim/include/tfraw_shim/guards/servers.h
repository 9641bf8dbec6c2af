// Starting and stopping servers. src/servers.cc has the sockets.
#pragma once

#if __has_include("tensorflow/c/tf_buffer.h")
#include "tensorflow/c/c_api_internal.h"
#include "tensorflow/c/eager/tfe_context_internal.h"
#include "tensorflow/core/common_runtime/eager/context.h"
#include "tensorflow/core/distributed_runtime/server_lib.h"
#include "tfraw_shim/core.h"
#include "tfraw_shim/server_sockets.h"

namespace tfraw::servers {

using tensorflow::Status;

inline Status start(ServerInterface& server) {
  return is_closed(&server) ? absl::FailedPreconditionError("this server has been stopped") : server.Start();
}

// TensorFlow refuses to stop a server that has started. Its threads stay, but nothing reaches them any more.
inline Status stop(ServerInterface& server) {
  const Status status = server.Stop();
  return close_sockets(&server) ? Status() : status;
}

// TensorFlow's own Join never returns, and holds the lock that Stop needs.
inline Status join(ServerInterface& server) {
  if (!has_sockets(&server)) return server.Join();
  if (server.Stop().ok()) close_sockets(&server);  // It had not started, and Join then stops it.
  wait_until_closed(&server);
  return Status();
}

// A server that has started aborts when it is deleted, and before TensorFlow 2.20 any server does.
inline void release(ServerInterface* server, bool may_delete) {
  if (!server) return;
  if (server->Stop().ok() && may_delete && forget_if_unused(server)) {
    delete server;
  } else {
    close_sockets(server);
  }
}

inline void release(TF_Server* server, bool may_delete) {
  if (server) release(server->server.release(), may_delete);
  TF_DeleteServer(server);
}

inline void run(Status (*step)(ServerInterface&), TF_Server* server, TF_Status* status) {
  ServerInterface* inner = TFRAW_NOT_NULL(server, "server")->server.get();
  TFRAW_NOT_NULL(status, "status")->status = step(*TFRAW_NOT_NULL(inner, "the server"));
}

inline ServerInterface* server_of(tensorflow::ImmediateExecutionContext* context) {
  const bool is_tensorflows = context && tensorflow::EagerContext::classof(context);
  return is_tensorflows ? tensorflow::ContextFromInterface(context)->GetServer() : nullptr;
}

// A context never stops its server, and that server keeps the context.
inline void release_context(tensorflow::ImmediateExecutionContext* context) {
  const ServerInterface* server = server_of(context);
  if (context) context->Release();
  close_sockets(server);
}

// Around a call that gives a context a new server. TensorFlow abandons the old one, or after a failure the new one.
class Replacing {
 public:
  explicit Replacing(tensorflow::ImmediateExecutionContext* context) : context_(context), old_(server_of(context)) { take_newest(); }

  ~Replacing() {
    for (const ServerInterface* server : {old_, take_newest()}) {
      if (server != server_of(context_)) close_sockets(server);
    }
  }

 private:
  tensorflow::ImmediateExecutionContext* context_;
  const ServerInterface* old_;
};

}  // namespace tfraw::servers
#endif
