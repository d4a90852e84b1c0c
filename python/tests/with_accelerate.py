"""Run by test_trainers.py under torchrun: Accelerate, and transformers' Trainer on top of it."""

import accelerate
import torch
import transformers
from accelerate.utils import convert_to_fp32, send_to_device
from trainer_support import PIXELS, by_step, check, finish, loader, order, samples_of, steps_of

train, val = loader(tensors="torch"), loader(tensors="torch", shuffle=False)
accelerator = accelerate.Accelerator(cpu=True, gradient_accumulation_steps=2)
layer = torch.nn.Linear(192, 23)
optimizer = torch.optim.SGD(layer.parameters(), lr=0.1)
layer, optimizer, train, val = accelerator.prepare(layer, optimizer, train, val)
val = accelerator.prepare_data_loader(val)


def gathered(batches):
    return torch.cat([accelerator.gather_for_metrics(labels) for _, labels in batches]).tolist()


def applied(batches):
    """Trains, and says after which batches the gradients were applied."""
    answers = []
    for images, labels in batches:
        with accelerator.accumulate(layer):
            loss = torch.nn.functional.cross_entropy(layer(images.flatten(1)), labels)
            accelerator.backward(loss)
            optimizer.step()
            optimizer.zero_grad()
        answers.append(accelerator.sync_gradients)
        check(gathered(val), list(range(23)))  # Another loader's pass, inside this one.
    return answers


if accelerator.is_main_process:
    next(iter(train))
check(gathered(train), order(0))
check([applied(train), applied(train)], 2 * [[False, True, True]])

for epoch, skipped in [(3, 1), (4, 2), (5, 0)]:
    rest = accelerator.skip_first_batches(train, skipped)
    check((len(rest), gathered(rest)), (3 - skipped, order(epoch)[10 * skipped :]))
check(list(accelerator.skip_first_batches(train, 3)), [])
check(by_step([samples_of(batch) for batch in train]), steps_of(7))

accelerator.register_for_checkpointing(train)
for _ in zip(range(2), train, strict=False):
    accelerator.save_state("state")
accelerator.wait_for_everyone()
for skipped in (0, 2):  # Either resumes, and both together skip nothing twice.
    accelerator.load_state("state")
    check(gathered(accelerator.skip_first_batches(train, skipped)), order(8)[20:])

batch = next(iter(val))
check(samples_of(convert_to_fp32(batch)), samples_of(batch))
check(send_to_device(batch, "meta").masks.is_meta, True)
del batch


class Trainer(transformers.Trainer):
    def get_train_dataloader(self):
        return self.train_dataset

    def get_eval_dataloader(self, eval_dataset=None):
        return eval_dataset or self.eval_dataset

    def get_test_dataloader(self, test_dataset):
        return test_dataset


class Recording(Trainer):
    def training_step(self, model, inputs, *rest):
        trained.append(samples_of(inputs))
        return super().training_step(model, inputs, *rest)


def trainer(**options):
    trained.clear()
    sizes = {"embedding_size": 4, "hidden_sizes": [4], "depths": [1], "num_labels": 23}
    model = transformers.ResNetForImageClassification(transformers.ResNetConfig(**sizes))
    arguments = transformers.TrainingArguments(
        "run", use_cpu=True, num_train_epochs=2, disable_tqdm=True, **options
    )
    return Recording(
        model,
        arguments,
        train_dataset=loader(tensors="torch"),
        eval_dataset=val,
        compute_metrics=lambda all: {"labels": all.label_ids.tolist() == list(range(23))},
    )


trained = []
whole = trainer(save_steps=1, eval_strategy="epoch", label_smoothing_factor=0.1)
whole.train()
check(by_step(trained), steps_of(0, 1))
check(whole.evaluate()["eval_labels"], True)
for statistics in whole.model.buffers():  # Each rank's batch norm has its own.
    torch.distributed.broadcast(statistics, 0)
with torch.no_grad():
    expected = whole.model.eval()(torch.from_numpy(PIXELS).permute(0, 3, 1, 2) / 255).logits
torch.testing.assert_close(torch.from_numpy(whole.predict(val).predictions), expected)

for step in (3, 4):
    trainer(save_strategy="no").train(resume_from_checkpoint=f"run/checkpoint-{step}")
    check(by_step(trained), steps_of(0, 1)[step:])
finish()
