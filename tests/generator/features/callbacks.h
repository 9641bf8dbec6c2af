#pragma once
#include <csignal>
#include <functional>
#include <memory>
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
class Cage {
 public:
  void Put(std::unique_ptr<Animal> animal) { animal_ = std::move(animal); }
  std::unique_ptr<Animal> Take() { return std::move(animal_); }
  std::string Listen() { return animal_->Sound(); }

 private:
  std::unique_ptr<Animal> animal_;
};
inline std::string hear_once(std::unique_ptr<Animal> animal) { return animal->Sound(); }
inline std::string breed_and_hear(std::function<Animal*()> breed) { return std::unique_ptr<Animal>(breed())->Sound(); }
struct Job {
  void Run(std::function<void(std::function<void()>)> runner) {
    runner([this] { ++runs; });
  }
  int runs = 0;
};
inline void repeat_for_ever(std::function<void()> work) {
  std::thread([work] {
    for (;;) work();
  }).detach();
}
// With the signal pending, Python raises on its very first step.
inline int after_interrupt(std::function<int()> work) {
  std::raise(SIGINT);
  return work();
}
}  // namespace callbacks
