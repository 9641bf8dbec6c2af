#pragma once
#include <functional>
#include <string>
#include <thread>
namespace callbacks {
struct Event {
  int code = 7;
};
struct Button {
  std::function<std::string(const std::string&, int)> on_press;
  std::string Press() { return on_press("key", 2); }
};
inline void with_event(std::function<void(Event*)> visit) {
  Event event;
  visit(&event);
}
inline int nested(std::function<void(std::function<void()>)> runner) {
  int runs = 0;
  runner([&runs] { ++runs; });
  return runs;
}
inline int on_thread(std::function<int()> work) {
  int result;
  std::thread([&] { result = work(); }).join();
  return result;
}
inline int plain(int (*function)(int, const char*)) { return function(4, "four"); }
class Animal {
 public:
  virtual ~Animal() = default;
  virtual std::string Sound() = 0;
  virtual int Legs() const { return 4; }
};
struct Zoo {
  std::string Describe() { return animal->Sound() + std::to_string(animal->Legs()); }
  Animal* animal = nullptr;
};
}  // namespace callbacks
