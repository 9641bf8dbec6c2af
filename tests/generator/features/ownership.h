#pragma once
#include <atomic>
#include <memory>
#include <thread>
#include <vector>
namespace ownership {
inline int alive_count = 0;
inline int alive() { return alive_count; }
struct Part {
  explicit Part(int id) : id(id) { ++alive_count; }
  Part(const Part& other) : Part(other.id) {}
  ~Part() { id = -1, --alive_count; }
  int id;
};
struct Machine {
  Part* spare() { return &inside; }
  Part inside{1};
  Part* linked = nullptr;
};
class User {
 public:
  explicit User(const Part* part, int* seen_last) : part_(part), seen_last_(seen_last) {}
  ~User() { *seen_last_ = part_->id; }
  int id() const { return part_->id; }

 private:
  const Part* part_;
  int* seen_last_;
};
struct Owner {
  ~Owner() { delete part; }
  Part* part = nullptr;
};
class Box {
 public:
  void Take(std::unique_ptr<Part> part) { part_ = std::move(part); }
  std::unique_ptr<Part> Give() { return std::move(part_); }
  Part* peek() { return part_.get(); }
  void Clear() { part_.reset(); }

 private:
  std::unique_ptr<Part> part_;
};
inline int first_id(const std::vector<Part*>& parts) { return parts.at(0)->id; }
struct Link {
  Link* next = nullptr;
};
inline Part* NewPart(int id) { return new Part(id); }
inline void MakePart(int id, Part** out) { *out = new Part(id); }
inline void FillPart(int id, std::unique_ptr<Part>* out) { *out = std::make_unique<Part>(id); }
inline std::shared_ptr<Part> SharePart(int id) { return std::make_shared<Part>(id); }
inline int shared_id(std::shared_ptr<Part> part) { return part->id; }
// Sets flags[0], waits for flags[1], and then reads the part.
inline int slow_id(const Part& part, int* flags) {
  __atomic_store_n(&flags[0], 1, __ATOMIC_SEQ_CST);
  while (!__atomic_load_n(&flags[1], __ATOMIC_SEQ_CST)) std::this_thread::yield();
  return part.id;
}
}  // namespace ownership
