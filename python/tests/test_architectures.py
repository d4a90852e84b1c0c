"""Small exports of real architectures, with random weights, against ONNX Runtime."""

import io
import re
import warnings

import numpy as np
from support import needs
from test_onnx_runtime import PeerCase

import millrace

LAYERS = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


def exported(module, call, example, opset=17, **options):
    """The ONNX file of `call(module, x)`."""
    import torch

    class Wrapper(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.module = module

        def forward(self, x):
            return call(self.module, x)

    for name, weights in module.named_parameters():  # Many start so small that nothing matters.
        if weights.ndim > 1:
            torch.nn.init.normal_(weights, std=weights[0].numel() ** -0.5)
        elif name.endswith("weight"):
            torch.nn.init.ones_(weights)
    file = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            Wrapper().eval(),
            (torch.tensor(example),),
            file,
            input_names=["x"],
            opset_version=opset,
            dynamo=False,
            **options,
        )
    return file.getvalue()


def images(*shape):
    return np.random.default_rng(0).random(shape, np.float32)


@needs("torch", "torchvision", "transformers")
class Architectures(PeerCase):
    def setUp(self):
        import torch

        torch.manual_seed(0)

    def check_export(self, model, x, operators):
        import onnx

        self.assertLessEqual(
            operators, {n.op_type for n in onnx.load_from_string(model).graph.node}
        )
        self.compare(model, {"x": x}, 1e-4)

    def test_rt_detr(self):
        from transformers import RTDetrConfig, RTDetrForObjectDetection, RTDetrResNetConfig

        backbone = RTDetrResNetConfig(
            embedding_size=8,
            hidden_sizes=[8, 16, 16, 16],
            depths=[1] * 4,
            layer_type="basic",
            out_indices=[2, 3, 4],
        )
        config = RTDetrConfig(
            backbone_config=backbone, encoder_in_channels=[16] * 3, decoder_in_channels=[32] * 3,
            encoder_hidden_dim=32, d_model=32, encoder_ffn_dim=32, decoder_ffn_dim=32,
            decoder_layers=2, num_queries=20, num_labels=5,
        )  # fmt: skip
        x = images(1, 3, 64, 96)
        model = exported(RTDetrForObjectDetection(config), lambda m, x: m(x)[:2], x)
        self.check_export(model, x, {"GridSample"})

    def test_sam(self):
        import torch
        from transformers import SamConfig, SamModel

        config = SamConfig(
            vision_config={
                **LAYERS, "image_size": 64, "patch_size": 8, "window_size": 3, "mlp_dim": 32,
                "global_attn_indexes": [1], "output_channels": 32, "num_pos_feats": 16,
            },
            prompt_encoder_config={"hidden_size": 32, "image_size": 64, "patch_size": 8},
            mask_decoder_config={**LAYERS, "mlp_dim": 32, "iou_head_hidden_dim": 32},
        )  # fmt: skip
        x, points = images(1, 3, 64, 64), torch.tensor([[[[20.0, 30.0]]]])
        model = exported(SamModel(config), lambda m, x: m(x, input_points=points)[:2], x)
        self.check_export(model, x, {"Einsum"})

    def test_clips_text_encoder(self):
        import torch
        from transformers import CLIPTextConfig, CLIPTextModel

        def encode(model, tokens):
            """With the causal mask as CLIP's own code makes it."""
            length = tokens.shape[1]
            mask = torch.full((1, 1, length, length), -torch.inf).triu(1)
            return model(tokens, attention_mask=mask).pooler_output

        config = CLIPTextConfig(
            **LAYERS, vocab_size=99, intermediate_size=32, bos_token_id=0, eos_token_id=2
        )
        tokens = np.random.default_rng(0).integers(0, 99, (3, 12))
        model = exported(CLIPTextModel(config), encode, tokens, dynamic_axes={"x": [0, 1]})
        self.check_export(model, tokens[:2, :9], {"ArgMax", "Trilu"})

    def test_a_crnn_of_any_width(self):
        from torch import nn

        def read(layers, x):
            columns = layers[0](x).mean(2).permute(2, 0, 1)
            return layers[3](layers[2](layers[1](columns)[0])[0]).log_softmax(2)

        features = nn.Sequential(nn.Conv2d(1, 16, 3), nn.ReLU(), nn.MaxPool2d(2))
        recurrent = nn.LSTM(16, 48, 2, bidirectional=True), nn.GRU(96, 24, bidirectional=True)
        layers = nn.ModuleList([features, *recurrent, nn.Linear(48, 37)])
        model = exported(layers, read, images(1, 1, 8, 20), dynamic_axes={"x": [0, 3]})
        for shape in (1, 1, 8, 50), (10, 1, 8, 31):
            self.check_export(model, images(*shape), {"LSTM", "GRU"})

    def test_a_detector_ends_before_its_post_processing(self):
        import torch
        from torchvision.ops import batched_nms

        def predict(heads, x):
            rows = torch.cat([head(x).flatten(2) for head in heads], 2)[0].T
            corners = torch.cat([rows[:, :2], rows[:, :2] + rows[:, 2:4].exp()], 1)
            return corners, *rows[:, 4:].sigmoid().max(1)

        def detect(heads, x):
            corners, scores, labels = predict(heads, x)
            good = scores > 0.25
            return corners[good][batched_nms(corners[good], scores[good], labels[good], 0.45)]

        x = images(1, 3, 32, 32)
        heads = torch.nn.ModuleList(torch.nn.Conv2d(3, 7, side, side) for side in (4, 8))
        model = exported(heads, detect, x)
        with self.assertRaisesRegex(millrace.Error, "(?s)NonZero.*outputs") as caught:
            millrace.Network(model)
        ends = re.findall('"(.*?)"', str(caught.exception).splitlines()[-1])
        rows = millrace.Network(model, outputs=ends)(x)
        corners = np.hstack([rows[:, :2], rows[:, :2] + np.exp(rows[:, 2:4])])
        scores = 1 / (1 + np.exp(-rows[:, 4:]))
        kept = millrace.non_max_suppression(corners, scores.max(1), scores.argmax(1))
        self.assertNear(corners[kept], detect(heads, torch.tensor(x)).detach(), 1e-5)
