"""Take a few training steps of torchvision's Mask R-CNN on COCO's annotations.

    pip install . torch torchvision
    python examples/python/mask_rcnn.py

The model starts from random weights, and the images are small, so that it takes seconds on a CPU.
For COCO itself, give `prepare` instances_train2017.json and train2017, and use sides up to 800.
"""

from pathlib import Path

import torch
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

import millrace
from millrace import transforms as T

EXAMPLES = Path(__file__).resolve().parents[1]

data = millrace.prepare(EXAMPLES / "annotations/boxes.json", root=EXAMPLES / "data")
steps = [T.RandomShortestSize([96, 112, 128]), T.RandomHorizontalFlip(), T.ToTensor()]
# A ragged batch is a list of images, each of its own size, which is what the detectors take.
loader = millrace.Loader(data, steps, batch_size=2, ragged=True, tensors="torch")

torch.manual_seed(0)
model = MaskRCNN(
    resnet_fpn_backbone(backbone_name="resnet18", weights=None, trainable_layers=5),
    num_classes=max(data.class_ids or []) + 1,  # The file's category ids, and 0 for the background.
    min_size=(96, 112, 128),
    box_batch_size_per_image=16,
)
optimizer = torch.optim.SGD(model.parameters(), lr=0.005, momentum=0.9)

for batch in loader:
    # For each image, a dict of "boxes", "labels" and "masks", which followed the resize and flip.
    losses = model(batch.images, batch.targets)
    optimizer.zero_grad()
    total = sum(losses.values(), torch.zeros(()))
    total.backward()
    optimizer.step()
    print(
        f"images {[each['image_id'] for each in batch.targets]}:",
        ", ".join(f"{name} {loss.item():.2f}" for name, loss in losses.items()),
    )
