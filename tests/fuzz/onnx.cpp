// ONNX: loading a model, and running it if it is small. The input is a model's bytes or, if it
// starts with "input", the text that onnx_text.hpp describes.
#include "millrace/onnx.hpp"
#include "millrace/net/detail/constant.hpp"

#include <deque>

#include "onnx_text.hpp"

namespace fuzz {
namespace {

constexpr std::size_t max_tensor_bytes = 1U << 14U;

inputs onnx_seeds() {
  inputs seeds{
      "input x -1 2 6 5\nfloats w 4 2 3 3\nfloats b 4\n"
      "Conv c x w b strides:2,1 pads:1,1,0,2 dilations:1,2 kernel_shape:3,3\n"
      "BatchNormalization n c b b b b epsilon~1\nRelu r n\noutput r",

      "input x 1 4 -1 -1\nfloats w 4 1 3 3\nfloats sparse 4 4 1 1\n"
      "Conv c x w group=4 auto_pad'SAME_UPPER\nConv d c sparse\nAdd a d x\nHardSwish h a\noutput h",

      "input x 2 2 9\noutside w 2 2 3\nConv c x w auto_pad'SAME_LOWER strides:2\n"
      "MaxPool p c kernel_shape:2 dilations:2\nLeakyRelu l p alpha~2\noutput l c",

      "input x 1 2 7 7\nMaxPool m x kernel_shape:3,2 strides:2,2 pads:1,0,1,1 ceil_mode=1\n"
      "AveragePool a m kernel_shape:2,2 pads:1,1,0,0 count_include_pad=1\n"
      "GlobalAveragePool g a\nSigmoid s g\nMul y s a\noutput y",

      "input x -1 2 3\nfloats w 4 6\nfloats b 4\nfloats m 4 2\nFlatten f x axis=1\n"
      "Gemm g f w b transB=1 alpha~2 beta~3\nMatMul p g m\nSoftmax s p axis=-1\noutput s",

      "input x -1 2 3\nints i 0\nints n -1\nShape s x start=0 end=2\nGather g s i axis=0\n"
      "Mul m g g\nConcat c m n axis=0\nReshape r x c allowzero=0\nCast f s to=1\noutput r f",

      "input x 2 1 3\nints a 1\nfloats l\nSqueeze s x a\nUnsqueeze u s a\nConcat c u x axis=-1\n"
      "ReduceMean m c axes:0,2 keepdims=0\nClip k m l l\nDropout d k\nIdentity y d\noutput y",

      "input x 2 3\nopset 11\nfloats b 3\nConstant k value_ints:1,0\nConstant f value_float~2\n"
      "Cast i f to=7\nGather g x k\nBatchNormalization n g b b b b\nHardSigmoid h n\n"
      "Softmax s h\nGather y s i axis=1\noutput y",

      "input x 1 4 3 5\nfloats w 4 2 3 2\nfloats b 4\nConvTranspose t x w b strides:2,3 "
      "pads:1,0,0,1 group=2 output_padding:1,0 dilations:1,2\n"
      "InstanceNormalization n t b b\nGroupNormalization g n b b num_groups=4\nDepthToSpace d g "
      "blocksize=2 mode'CRD\nSpaceToDepth s d blocksize=2\noutput s",

      "input x 1 2 5 18\nints z 1 2 9 7\nfloats f 0\nResize a x f f z mode'cubic antialias=1 "
      "exclude_outside=1\n"
      "Resize b x f f z mode'linear coordinate_transformation_mode'align_corners\nResize c a f f z "
      "nearest_mode'ceil\nMax y a b c\noutput y",

      "input x 3 20\nints p 1 2 0 3\nints s 2\nints e -9\nints a 1\nints k -1\nints r 2 1\nPad m x "
      "p mode'reflect\nPad c m p\n"
      "Slice l c k e a k\nTile t l r\nTranspose u t perm:1,0\nSplit v u axis=1\nCumSum w v a "
      "reverse=1 exclusive=1\nTopK y w s\noutput y",

      "input x 2 18 4\nfloats w 4 4\nfloats b 4\nLayerNormalization n x b b\nMatMul q n "
      "w\nTranspose k n perm:0,2,1\nMatMul s q k\nLogSoftmax p s\n"
      "Attention a q n x q_num_heads=2 kv_num_heads=2 is_causal=1\nGelu g a\nRMSNormalization r g "
      "b\nGemm m w w b transA=1\nMatMul y r m\noutput y p",

      "input x 4 17\nints z 4 17\nints i 1\nArgMax a x axis=1\nGatherElements g x a axis=1\nExpand "
      "e g z\nLess l x e\nNot n l\nWhere w n x e\n"
      "ReduceLogSumExp r w axes:0\nReduceProd p a\nMod m a i\nPow y r w\nGatherND h y i\nScatterND "
      "s y i h reduction'add\noutput s p",

      "input x 5\nints a 0\nints b 5\nints c 1\nRange r a b c\nCastLike f r x\nConstantOfShape z "
      "b\nSub d f z\nDiv q x d\nPRelu p q x\n"
      "Erf e p\nSin s e\nSoftplus y s\nSize n x\noutput y n",

      "input x 2 4 6 5\nfloats w 4 4 3 3\nfloats b 4\nints i 3\nConstant s value_float~2\nCast z i "
      "to=2\nCast n i to=3\n"
      "QuantizeLinear q x s z\nDequantizeLinear d q s z\nQuantizeLinear v w s n\nDequantizeLinear "
      "k v s n\n"
      "Conv c d k b pads:1,1,1,1\nQuantizeLinear e c s n\nDequantizeLinear f e s n\nAdd a f "
      "d\nQuantizeLinear g a s z\n"
      "DequantizeLinear h g s z\nTanh t h\nQuantizeLinear y t s\noutput y",

      "input x 1 3 9 40\nfloats f 3\nConstant s value_float~1\nQuantizeLinear q x "
      "s\nDequantizeLinear d q s\nMaxPool m d kernel_shape:3,2 "
      "strides:1,3\nAveragePool a d kernel_shape:3,2 strides:1,3\nQuantizeLinear b a "
      "s\nDequantizeLinear c b s\nConcat j m c axis=1\n"
      "QuantizeLinear k j s\nDequantizeLinear l k s\nGlobalAveragePool g l\nQuantizeLinear y g "
      "s\nExp e f\nDequantizeLinear p q e axis=1\noutput y p"};
  for (const std::string& text : inputs{seeds}) seeds.push_back(onnx_text::encode(text));
  return seeds;
}

void run_onnx(std::string_view input) {
  static const fs::path folder = write("weights.bin", std::string(256, '\x3F')).parent_path();
  static const std::vector<mr::isa> sets = mr::supported_isas();
  mr::use_isa(sets[input.size() % sets.size()]);

  const std::string encoded = input.starts_with("input") ? onnx_text::encode(input) : "";
  const mr::network net{
      mr::read_onnx(mr::detail::bytes_of_text(encoded.empty() ? input : encoded), folder),
      {.max_tensor_bytes = max_tensor_bytes, .max_folded_bytes = 64 * max_tensor_bytes},
      mr::serial{}};

  std::deque<mr::dynamic_tensor<float>> tensors;
  std::vector<mr::network_input> values;
  for (const mr::port& port : net.inputs()) {
    std::vector<std::size_t> shape = port.shape;
    std::ranges::replace(shape, mr::varying, std::size_t{3});
    mr::detail::require_size_within(shape, max_tensor_bytes);
    auto& tensor = tensors.emplace_back(mr::dynamic_tensor<float>::from_shape(shape));
    std::fill_n(tensor.data(), tensor.size(), 0.5F);
    values.emplace_back(tensor);
  }

  std::vector<mr::dynamic_tensor<float>> outputs;
  net.run(values, outputs);
  require(outputs.size() == net.output_names().size(), "each output is given");
  std::vector<mr::dynamic_tensor<float>> again;
  net.run(values, again);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    const auto bytes = [](const auto& tensor) {
      return std::as_bytes(std::span{tensor.data(), tensor.size()});
    };
    require(std::ranges::equal(bytes(outputs[i]), bytes(again[i])),
            "an output does not depend on what an earlier call left in memory");
  }
}

const bool added = add("onnx", {onnx_seeds, run_onnx});

}  // namespace
}  // namespace fuzz
