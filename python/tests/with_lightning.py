"""Run by test_trainers.py. Lightning starts the second rank itself."""

import lightning
import torch
from lightning.pytorch.callbacks import ModelCheckpoint
from torch.distributed.utils import _recursive_to
from trainer_support import by_step, check, finish, loader, samples_of, steps_of

import millrace


class Model(lightning.LightningModule):
    def __init__(self):
        super().__init__()
        self.layer = torch.nn.Linear(192, 23)
        self.trained, self.validated = [], []

    def training_step(self, batch):
        images, labels = batch
        self.trained.append(samples_of(batch))
        return torch.nn.functional.cross_entropy(self.layer(images.flatten(1)), labels)

    def validation_step(self, batch):
        self.validated += samples_of(batch)

    def configure_optimizers(self):
        return torch.optim.SGD(self.parameters(), lr=0.1)

    def train_dataloader(self):
        return loader()

    def val_dataloader(self):
        return loader(shuffle=False)


class Peeking(Model):
    def on_train_epoch_start(self):
        if self.global_rank == 0:
            next(iter(self.trainer.train_dataloader))


def fit(*loaders, model=Model, checkpoint=None, **options):
    quiet = {"logger": False, "enable_progress_bar": False, "enable_model_summary": False}
    quiet["enable_checkpointing"] = "callbacks" in options
    trainer = lightning.Trainer(accelerator="cpu", devices=2, max_epochs=3, **quiet, **options)
    model = model()
    trainer.fit(model, *loaders, ckpt_path=checkpoint)
    return model


def saving(folder, **when):
    return [ModelCheckpoint(folder, "{step}", save_top_k=-1, **when)]


every_step = steps_of(0, 1, 2)
cores = millrace._core.placement()[2]

# Loaders that are made before there are ranks.
early = loader(), loader(shuffle=False)
model = fit(*early, callbacks=saving("epochs"))
check(by_step(model.trained), every_step)
own = list(range(early[0].rank, 23, 2))
check(model.validated, own[:10] + 3 * own)  # The first two batches are Lightning's sanity check.
check(early[0]._made_for["threads"], max(1, cores // min(2, torch.cuda.device_count() or 2)))

# New loaders for each epoch, and a precision for which each batch is rebuilt.
options = {"reload_dataloaders_every_n_epochs": 1, "precision": "64-true"}
steps = saving("steps", every_n_train_steps=1)
check(
    by_step(fit(loader(tensors="torch"), precision="64-true", callbacks=steps).trained), every_step
)
Model.train_dataloader = lambda _: loader(tensors="torch")
Model.val_dataloader = lambda _: loader(tensors="torch", shuffle=False)
check(by_step(fit(**options).trained), every_step)
check(by_step(fit(model=Peeking).trained), every_step)
limited = [step for number, step in enumerate(every_step) if number % 3 != 2]
check(by_step(fit(limit_train_batches=2).trained), limited)
overfitted = fit(loader(shuffle=False), overfit_batches=1).trained
check(by_step(overfitted), 3 * [list(range(10))])

# From the end of an epoch, its middle, and its last step.
for folder, step in [("epochs", 3), ("steps", 4), ("steps", 6)]:
    for reloads in (0, 1):
        path = f"{folder}/step={step}.ckpt"
        resumed = fit(checkpoint=path, reload_dataloaders_every_n_epochs=reloads)
        check(by_step(resumed.trained), every_step[step:])

# On a GPU, DistributedDataParallel rebuilds its arguments so.
(moved,) = _recursive_to(next(iter(loader(tensors="torch"))), torch.device("meta"), False)
check((moved.images.is_meta, moved.boxes.is_meta), (True, True))
finish()
