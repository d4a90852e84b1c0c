// A user's program that needs one part of the library.
#include <millrace.hpp>

#include "expect.hpp"

int main() {
  millrace::record_writer writer{"labels.mill", {.fields = {millrace::field::integer("label")}}};
  writer.add({7});
  writer.finish();

  const millrace::record_reader data{"labels.mill"};
  millrace::read_buffer buffer;
  expect(data.read(0, buffer)["label"].integer() == 7, "the record is read back");
}
