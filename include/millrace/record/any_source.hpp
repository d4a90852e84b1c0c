// A source whose type is chosen at run time.
#ifndef MILLRACE_RECORD_ANY_SOURCE_HPP
#define MILLRACE_RECORD_ANY_SOURCE_HPP

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "millrace/record/source.hpp"
#include "millrace/record/verify.hpp"

namespace millrace::inline v1 {

/// Owns any source, at the price of one indirect call for each record. Copies share it.
class any_source {
 public:
  /// Each level of views within views takes room on the stack of the thread that reads a record.
  static constexpr std::size_t max_nesting = 2000;

  template <class Source>
    requires(!std::derived_from<Source, any_source> && source<Source>)
  any_source(Source data) : nesting_{one_deeper(detail::nesting(data))}, held_{hold(data)} {}

  /// `data`, with more `inputs`: the absolute paths of files that went into it.
  any_source(const any_source& data, const std::vector<std::string>& inputs)
      : nesting_{data.nesting_},
        held_{data.held_},
        inputs_{std::make_shared<const std::vector<std::string>>(
            detail::joined(data.inputs(), inputs))} {}

  // No move operations: a moved-from source stays usable.
  any_source(const any_source&) = default;
  any_source& operator=(const any_source&) = default;
  ~any_source() = default;

  [[nodiscard]] std::size_t size() const { return held_->size(); }
  [[nodiscard]] const millrace::schema& schema() const { return held_->schema(); }
  [[nodiscard]] digest identity() const { return held_->identity(); }
  [[nodiscard]] digest fingerprint() const { return held_->fingerprint(); }
  [[nodiscard]] std::uint64_t stored_bytes() const { return held_->stored_bytes(); }
  [[nodiscard]] bool is_remote() const { return held_->is_remote(); }
  [[nodiscard]] std::size_t nesting() const noexcept { return nesting_; }
  [[nodiscard]] std::string record_name(std::size_t index) const { return held_->name(index); }
  [[nodiscard]] std::vector<std::string> inputs() const {
    return inputs_ ? *inputs_ : held_->inputs();
  }

  [[nodiscard]] record_view read(std::size_t index, read_buffer& buffer) const {
    return held_->read(index, buffer);
  }

  void prefetch(std::span<const std::size_t> indices) const { held_->prefetch(indices); }
  void check_unchanged(std::span<const std::size_t> indices) const {
    held_->check_unchanged(indices);
  }

  [[nodiscard]] verification verify(const verify_options& options,
                                    detail::executor_ref threads) const {
    return held_->verify(options, threads);
  }

 private:
  struct interface {
    virtual ~interface() = default;
    virtual std::size_t size() const = 0;
    virtual const millrace::schema& schema() const = 0;
    virtual digest identity() const = 0;
    virtual digest fingerprint() const = 0;
    virtual std::uint64_t stored_bytes() const = 0;
    virtual bool is_remote() const = 0;
    virtual std::string name(std::size_t index) const = 0;
    virtual std::vector<std::string> inputs() const = 0;
    virtual record_view read(std::size_t index, read_buffer& buffer) const = 0;
    virtual void prefetch(std::span<const std::size_t> indices) const = 0;
    virtual void check_unchanged(std::span<const std::size_t> indices) const = 0;
    virtual verification verify(const verify_options&, detail::executor_ref) const = 0;
  };

  template <class Source>
  struct holder final : interface {
    explicit holder(Source&& given) : data{std::move(given)} {}

    std::size_t size() const override { return data.size(); }
    const millrace::schema& schema() const override { return data.schema(); }
    digest identity() const override { return data.identity(); }
    digest fingerprint() const override { return detail::fingerprint(data); }
    std::uint64_t stored_bytes() const override { return detail::stored_bytes(data); }
    bool is_remote() const override { return detail::is_remote(data); }
    std::string name(std::size_t index) const override { return detail::record_name(data, index); }
    std::vector<std::string> inputs() const override { return detail::inputs(data); }
    record_view read(std::size_t index, read_buffer& buffer) const override {
      return data.read(index, buffer);
    }
    void prefetch(std::span<const std::size_t> indices) const override {
      millrace::prefetch(data, indices);
    }
    void check_unchanged(std::span<const std::size_t> indices) const override {
      detail::check_unchanged(data, indices);
    }
    verification verify(const verify_options& options,
                        detail::executor_ref threads) const override {
      return millrace::verify(data, options, threads);
    }

    Source data;
  };

  template <class Source>
  static std::shared_ptr<const interface> hold(Source& taken);

  static std::size_t one_deeper(std::size_t nesting) {
    if (nesting < max_nesting) return nesting + 1;
    detail::fail(errc::limit_exceeded, "views of a dataset nest over ", max_nesting,
                 " deep; join all the parts at once, and then take one subset");
  }

  std::size_t nesting_;
  std::shared_ptr<const interface> held_;
  std::shared_ptr<const std::vector<std::string>> inputs_;
};

// Outside the class, so that `extern template` can spare a user's file the work.
template <class Source>
auto any_source::hold(Source& taken) -> std::shared_ptr<const interface> {
  return std::make_shared<holder<Source>>(std::move(taken));
}

namespace detail {

/// The base of a source that has the records of another, under an edited schema.
class source_adaptor {
 public:
  [[nodiscard]] std::size_t size() const { return inner.size(); }
  [[nodiscard]] const millrace::schema& schema() const noexcept { return edited; }
  [[nodiscard]] std::uint64_t stored_bytes() const { return inner.stored_bytes(); }
  [[nodiscard]] bool is_remote() const { return inner.is_remote(); }
  [[nodiscard]] std::size_t nesting() const { return inner.nesting(); }
  [[nodiscard]] std::vector<std::string> inputs() const { return inner.inputs(); }
  [[nodiscard]] std::string record_name(std::size_t index) const {
    return inner.record_name(index);
  }
  void prefetch(std::span<const std::size_t> indices) const { inner.prefetch(indices); }
  void check_unchanged(std::span<const std::size_t> indices) const {
    inner.check_unchanged(indices);
  }

 protected:
  explicit source_adaptor(const any_source& data) : inner{data}, edited{data.schema()} {}

  any_source inner;
  millrace::schema edited;
};

}  // namespace detail
}  // namespace millrace::inline v1

#endif  // MILLRACE_RECORD_ANY_SOURCE_HPP
