// Makes a gRPC server listen only on the address that its cluster names, and lets it stop listening.
//
// TensorFlow always asks gRPC for every interface, and exports nothing of gRPC's. So while it makes a server for the
// shim, its calls of bind() get the cluster's address instead.

#if defined(LogMessageFatal) && __has_include("tensorflow/c/tf_buffer.h")
#include <dirent.h>
#include <fcntl.h>
#include <netdb.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <map>
#include <mutex>

#include "tensorflow/core/distributed_runtime/server_lib.h"
#include "tfraw_shim/interruptions.h"
#include "tfraw_shim/redirects.h"
#include "tfraw_shim/server_sockets.h"

namespace tfraw::servers {
namespace {

using tensorflow::ServerDef;
using tensorflow::Status;

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  operator int() const { return number_; }

 private:
  int number_;
};

// An IPv4 address is kept in its IPv6 form, as gRPC's sockets take both.
struct Address {
  static Address of(const sockaddr& given) {
    if (given.sa_family == AF_INET6) return {reinterpret_cast<const sockaddr_in6&>(given)};
    Address address = {{AF_INET6}};
    if (given.sa_family != AF_INET) return address;
    const auto& four = reinterpret_cast<const sockaddr_in&>(given);
    address.six.sin6_port = four.sin_port;
    address.six.sin6_addr.s6_addr16[5] = 0xFFFF;
    address.six.sin6_addr.s6_addr32[3] = four.sin_addr.s_addr;
    return address;
  }

  // The port is 0 unless this is a bound socket of the internet.
  static Address of(int socket) {
    sockaddr_storage found = {};
    socklen_t size = sizeof found;
    getsockname(socket, reinterpret_cast<sockaddr*>(&found), &size);
    return of(reinterpret_cast<sockaddr&>(found));
  }

  bool is_ipv4() const { return IN6_IS_ADDR_V4MAPPED(&six.sin6_addr); }
  bool is_any() const { return is_ipv4() ? !six.sin6_addr.s6_addr32[3] : IN6_IS_ADDR_UNSPECIFIED(&six.sin6_addr); }

  bool covers(const Address& other) const {
    return six.sin6_port == other.six.sin6_port && (is_any() || IN6_ARE_ADDR_EQUAL(&six.sin6_addr, &other.six.sin6_addr));
  }

  int bind_to(int socket, int family) const {
    if (family == AF_INET6) return bind(socket, reinterpret_cast<const sockaddr*>(&six), sizeof six);
    if (!is_ipv4()) return errno = EAFNOSUPPORT, -1;
    const sockaddr_in four = {AF_INET, six.sin6_port, {six.sin6_addr.s6_addr32[3]}};
    return bind(socket, reinterpret_cast<const sockaddr*>(&four), sizeof four);
  }

  sockaddr_in6 six;
};

struct Record {
  Address address;
  std::map<int, ino_t> listeners;  // By descriptor. The inode tells whether that number still means this socket.
  std::string target, master_name;
  int bind_error = 0;
  bool is_closed = false, has_local_clients = false;
};

struct Registry {
  static Registry& get() {
    static Registry* const registry = new Registry;  // Servers are used while the process exits.
    return *registry;
  }

  Record* find(const ServerInterface* server) {
    const auto found = records.find(server);
    return found == records.end() ? nullptr : &found->second;
  }

  std::mutex mutex;
  std::map<const ServerInterface*, Record> records;
};

thread_local Record* being_made = nullptr;
thread_local const ServerInterface* newest = nullptr;

ino_t inode_of(int descriptor) {
  struct stat about;
  return fstat(descriptor, &about) ? 0 : about.st_ino;
}

// gRPC keeps the descriptor, so something inert takes the socket's place. False if the socket had gone already.
bool drop_listener(int descriptor, ino_t inode) {
  if (inode_of(descriptor) != inode) return false;
  if (dup3(Descriptor(eventfd(0, EFD_CLOEXEC)), descriptor, O_CLOEXEC) < 0) shutdown(descriptor, SHUT_RDWR);
  return true;
}

// A forked child has no threads to serve with, and its copies of the sockets would keep the ports open.
void leave_servers_to_the_parent() {
  for (auto& [server, record] : Registry::get().records) {
    for (const auto& [descriptor, inode] : record.listeners) {
      if (inode_of(descriptor) == inode) dup3(Descriptor(eventfd(0, EFD_CLOEXEC)), descriptor, O_CLOEXEC);
    }
    record.is_closed = true;
  }
  Registry::get().mutex.unlock();
}

// What the cluster names for this server's own task. TensorFlow reports a task that is missing.
std::string own_entry(const ServerDef& definition) {
  std::string text;
  for (const auto& job : definition.cluster().job()) {
    const auto task = job.tasks().find(definition.task_index());
    if (job.name() != definition.job_name() || task == job.tasks().end()) continue;
    text = task->second;
    break;
  }
  for (int replica = 0; replica < definition.replica() && text.find(',') != text.npos; ++replica) text.erase(0, text.find(',') + 1);
  return text.substr(0, text.find(','));
}

// gRPC would take the number's low bits, and listen there.
Status check_port(const ServerDef& definition) {
  const std::string entry = own_entry(definition);
  const long long port = definition.port() ? definition.port() : std::atoll(entry.c_str() + entry.rfind(':') + 1);
  if (0 <= port && port <= UINT16_MAX) return Status();
  return absl::InvalidArgumentError("the cluster gives this server the port " + std::to_string(port) + ", but ports end at 65535");
}

std::string host_in(const ServerDef& definition) {
  std::string text = own_entry(definition);
  if (!text.empty() && text.front() == '[') return text.substr(1, text.find(']') - 1);
  const size_t colon = text.rfind(':');
  text = colon != text.npos ? text.substr(0, colon) : definition.port() ? text : "";
  return text.empty() ? "localhost" : text;
}

// The first of the host's addresses that this machine has, IPv4 before IPv6.
Status resolve(const std::string& host, Address& address) {
  addrinfo hints = {}, *found = nullptr;
  hints.ai_socktype = SOCK_STREAM;
  const int failure = getaddrinfo(host.c_str(), nullptr, &hints, &found);
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owned(failure ? nullptr : found, freeaddrinfo);
  for (const int family : {AF_INET, AF_INET6}) {
    for (const addrinfo* each = owned.get(); each; each = each->ai_next) {
      if (each->ai_family != family) continue;
      address = Address::of(*each->ai_addr);
      if (!address.bind_to(Descriptor(socket(family, SOCK_STREAM | SOCK_CLOEXEC, 0)), family)) return Status();
    }
  }
  return absl::InvalidArgumentError("the cluster gives this server the host '" + host + "', which " +
                                    (failure ? "is not known" : "is no address of this machine") +
                                    ". To listen on every interface, name 0.0.0.0 for its own task");
}

int (*plain_bind)(int, const sockaddr*, socklen_t);

int confined_bind(int socket, const sockaddr* wanted, socklen_t size) {
  const bool is_internet = wanted->sa_family == AF_INET || wanted->sa_family == AF_INET6;
  if (!being_made || !is_internet || !Address::of(*wanted).is_any()) return plain_bind(socket, wanted, size);
  Address address = being_made->address;
  address.six.sin6_port = Address::of(*wanted).six.sin6_port;
  if (address.bind_to(socket, wanted->sa_family)) {
    if (!being_made->bind_error) being_made->bind_error = errno;
    return -1;
  }
  being_made->listeners[socket] = inode_of(socket);
  return 0;
}

// A session calls a server of its own process directly. TensorFlow finds it by its target, in a table that keeps the
// first entry for ever. So each server is filed under a name of its own, and only an open one is looked for.
void (*plain_register)(const std::string&, void*, int64_t);
std::unique_ptr<char> (*plain_lookup)(const std::string&);  // The result is only passed on.

void register_master(const std::string& target, void* master, int64_t timeout) {
  static std::atomic<unsigned long> count{0};
  if (being_made) being_made->target = target, being_made->master_name = target + " #" + std::to_string(++count);
  plain_register(being_made ? being_made->master_name : target, master, timeout);
}

std::unique_ptr<char> look_up_master(const std::string& target) {
  Registry& registry = Registry::get();
  const std::lock_guard<std::mutex> lock(registry.mutex);
  for (auto& [server, record] : registry.records) {
    if (record.is_closed || record.target != target) continue;
    record.has_local_clients = true;
    return plain_lookup(record.master_name);
  }
  return plain_lookup(target);
}

void install_the_rest() {
  pthread_atfork([] { Registry::get().mutex.lock(); }, [] { Registry::get().mutex.unlock(); }, leave_servers_to_the_parent);
#ifdef _LIBCPP_VERSION
  const std::string text = "ERKNSt3__112basic_stringIcNS1_11char_traitsIcEENS1_9allocatorIcEEEE";
#else
  const std::string text = "ERKNSt7__cxx1112basic_stringIcSt11char_traitsIcESaIcEEE";
#endif
  redirects::install({{"bind", &confined_bind, plain_bind},
                      {"_ZN10tensorflow11LocalMaster8Register" + text + "PNS_6MasterEl", &register_master, plain_register},
                      {"_ZN10tensorflow11LocalMaster6Lookup" + text, &look_up_master, plain_lookup}});
}

Status (*plain_create)(const ServerDef&, void*, void*, std::unique_ptr<ServerInterface>*);

Status create(const ServerDef& definition, void* env, void* devices, std::unique_ptr<ServerInterface>* server) {
  if (!redirects::is_for_the_shim()) return plain_create(definition, env, devices, server);
  static const bool is_installed [[maybe_unused]] = (install_the_rest(), true);
  Record record;
  if (const Status status = check_port(definition); !status.ok()) return status;
  if (const Status status = resolve(host_in(definition), record.address); !status.ok()) return status;
  const std::unique_ptr<Record, void (*)(Record*)> making(being_made = &record, [](Record*) { being_made = nullptr; });
  if (const Status status = plain_create(definition, env, devices, server); !status.ok()) {
    if (!record.bind_error) return status;
    return Status(status.code(), "cannot listen on " + own_entry(definition) + ": " + std::strerror(record.bind_error));
  }
  if (record.listeners.empty()) {  // It has not started, so it answers nobody.
    static_cast<void>(server->release());
    return absl::UnimplementedError("tfraw cannot keep a server of this TensorFlow to the address that its cluster names");
  }
  Registry& registry = Registry::get();
  const std::lock_guard<std::mutex> lock(registry.mutex);
  registry.records[newest = server->get()] = record;
  return Status();
}

[[gnu::constructor]] void install() {
#ifdef _LIBCPP_VERSION
  const std::string result = "PNSt3__110unique_ptrINS_15ServerInterfaceENS9_14default_deleteISB_EEEE";
#else
  const std::string result = "PSt10unique_ptrINS_15ServerInterfaceESt14default_deleteISA_EE";
#endif
  redirects::install({{"_ZN10tensorflow10GrpcServer6CreateERKNS_9ServerDefEPN3tsl3EnvEPNS_9DeviceMgrE" + result, &create, plain_create}});
}

// Each descriptor is copied before it is looked at, since gRPC may close it meanwhile and its number be used again.
void end_connections(const Address& listened) {
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(opendir("/proc/self/fd"), closedir);
  for (const dirent* entry; folder && (entry = readdir(folder.get()));) {
    const int number = std::atoi(entry->d_name);
    if (!listened.covers(Address::of(number))) continue;  // Closing the copy of a file would drop its locks.
    const Descriptor copy(fcntl(number, F_DUPFD_CLOEXEC, 0));
    sockaddr_storage peer;
    socklen_t size = sizeof peer;
    const bool is_connected = !getpeername(copy, reinterpret_cast<sockaddr*>(&peer), &size);
    if (is_connected && listened.covers(Address::of(copy))) shutdown(copy, SHUT_RDWR);
  }
}

}  // namespace

bool has_sockets(const ServerInterface* server) {
  const std::lock_guard<std::mutex> lock(Registry::get().mutex);
  return Registry::get().find(server);
}

bool is_closed(const ServerInterface* server) {
  const std::lock_guard<std::mutex> lock(Registry::get().mutex);
  const Record* record = Registry::get().find(server);
  return record && record->is_closed;
}

void wait_until_closed(const ServerInterface* server) {
  while (has_sockets(server) && !is_closed(server)) {
    usleep(std::chrono::microseconds(interruptions::kBetweenChecks).count());  // A signal ends it early.
    if (tfraw_is_interrupted()) interruptions::fail();
  }
}

bool close_sockets(const ServerInterface* server) {
  Registry& registry = Registry::get();
  const std::lock_guard<std::mutex> lock(registry.mutex);
  Record* record = registry.find(server);
  if (!record) return false;
  for (const auto& [descriptor, inode] : record->listeners) {
    const Address listened = Address::of(descriptor);
    if (drop_listener(descriptor, inode)) end_connections(listened);
  }
  record->is_closed = true;
  return true;
}

bool forget_if_unused(const ServerInterface* server) {
  Registry& registry = Registry::get();
  const std::lock_guard<std::mutex> lock(registry.mutex);
  const Record* record = registry.find(server);
  if (record && record->has_local_clients) return false;
  registry.records.erase(server);
  return true;
}

const ServerInterface* take_newest() { return std::exchange(newest, nullptr); }

}  // namespace tfraw::servers
#endif
