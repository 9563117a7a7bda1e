"""Any image-text-to-text model that transformers loads, asked through its own chat template and processor."""

import gc
import inspect
import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoConfig, AutoModelForImageTextToText, AutoProcessor, StoppingCriteriaList
from transformers.video_utils import VideoMetadata

from worldgauge.backbones.decoding import Decoding, TokenPicker
from worldgauge.backbones.models import Models
from worldgauge.backbones.room import free_main_memory, memory_problem
from worldgauge.backbones.runtime import OutOfDeviceMemory
from worldgauge.backbones.state_dicts import reading
from worldgauge.backbones.weights import JUDGE_MODEL
from worldgauge.errors import UserError, some_of

log = logging.getLogger(__name__)

GPU_BATCH = 8
USUAL_CONTEXT = 32_768  # for a model that states none
LESS_INPUT = "Lower judge.max_frames or judge.max_side"
# What a vision tower returns: the first two are what the language model reads, and it has no use for the others.
FEATURES, BY_PRODUCTS = {"pooler_output", "deepstack_features"}, {"last_hidden_state", "hidden_states", "attentions"}


@dataclass(frozen=True)
class Prompt:
    """A conversation as the network takes it."""

    tensors: dict[str, Any]  # the processor's, less those that `encoded` stands for
    encoded: dict[str, Any]  # the vision tower's output, by modality
    has_media: bool
    can_share_a_batch: bool

    @property
    def ids(self) -> list[int]:
        return self.tensors["input_ids"][0].tolist()


@dataclass(frozen=True)
class Completion:
    ids: list[int]  # without the token that ends it
    is_cut_off: bool


class ChatModel:
    def __init__(self, models: Models) -> None:
        self.folder, runtime = models.path(JUDGE_MODEL), models.runtime
        self._device, self._device_name = runtime.device, runtime.device_name
        self.processor, self.network = _load(self.folder, self._device, self._device_name)
        self.batch_size = models.settings.batch_size or (1 if self._device.type == "cpu" else GPU_BATCH)
        self._batch_limits = {True: self.batch_size, False: self.batch_size}  # by whether a batch has media
        self._context = getattr(self.network.config.get_text_config(), "max_position_embeddings", 0) or USUAL_CONTEXT
        tokenizer, listed = self.processor.tokenizer, self.network.generation_config.eos_token_id
        # A model's config may name only the end of a text, and its tokenizer the end of a turn.
        self._ends = sorted({*(listed if isinstance(listed, list) else [listed]), tokenizer.eos_token_id} - {None})
        self._padding = tokenizer.pad_token_id or next(iter(self._ends), 0)
        self._last_media: tuple[str, dict[str, Any]] = "", {}

    def usual_decoding(self) -> Decoding:
        """The maker's, which a server also takes for whatever a request leaves unsaid."""
        own = self.network.generation_config
        return Decoding(
            max_tokens=0,
            temperature=(1.0 if own.temperature is None else own.temperature) if own.do_sample else 0.0,
            top_k=own.top_k or 0,
            top_p=own.top_p or 1.0,
            min_p=own.min_p or 0.0,
            repetition_penalty=own.repetition_penalty or 1.0,
        )

    @torch.inference_mode()
    def prompt(
        self, messages: list[dict[str, Any]], videos: list[dict[str, Any]], media_key: str, variables: Mapping[str, Any]
    ) -> Prompt:
        """`videos` holds the `VideoMetadata` fields of each video in the messages; `variables` are for the template.

        Media are not encoded again if the prompt before had the same `media_key`. It is empty if there are none.
        """
        metadata = [VideoMetadata(**fields) for fields in videos]
        options = {"videos_kwargs": {"video_metadata": metadata, "do_sample_frames": False}} if videos else {}
        try:
            processed = self.processor.apply_chat_template(
                messages,
                add_generation_prompt=True,
                tokenize=True,
                return_dict=True,
                return_tensors="pt",
                sanitize_control_tokens=True,  # so that a text such as <|im_end|> stays text
                processor_kwargs=options,
                **variables,
            )
        except Exception as error:  # templates and processors share no base class for theirs
            raise UserError(f"{self.folder}: its chat template or processor refuses the request: {error}") from None
        tensors = {name: value for name, value in processed.to(self._device).items() if name != "video_metadata"}
        for name, value in tensors.items():
            if isinstance(value, torch.Tensor) and value.is_floating_point() and value.ndim > 1:  # pixels, not times
                tensors[name] = value.to(self.network.dtype)
        length = tensors["input_ids"].shape[1]
        if length >= self._context:
            raise UserError(f"The request has {length} tokens, and the judge reads {self._context}. {LESS_INPUT}.")
        if "mm_encoder_outputs" not in inspect.signature(self.network.forward).parameters:
            return Prompt(tensors, {}, bool(media_key), can_share_a_batch=False)
        return self._with_encoded_media(tensors, media_key)

    def complete(self, prompts: Sequence[Prompt], decodings: Sequence[Decoding]) -> Iterator[Completion]:
        """In as few batches as fit. A `max_tokens` of 0 lets a reply fill the context."""
        while prompts:
            has_media = any(prompt.has_media for prompt in prompts)
            can_share = all(prompt.can_share_a_batch for prompt in prompts)
            size = min(len(prompts), self._batch_limits[has_media]) if can_share else 1
            try:
                completions = self._generate(prompts[:size], decodings[:size])
            except torch.OutOfMemoryError:
                completions = []  # the batch's tensors are freed only once its error is
            if completions:
                yield from completions
                prompts, decodings = prompts[size:], decodings[size:]
            elif size == 1:
                raise self._out_of_memory()
            else:
                self._batch_limits[has_media] = size // 2
                log.warning("The judge ran out of memory; going on with batches of %d", size // 2)
                torch.cuda.empty_cache()

    def _with_encoded_media(self, tensors: dict[str, Any], media_key: str) -> Prompt:
        encoded = dict(self._last_media[1]) if media_key == self._last_media[0] else {}
        rest = dict(tensors)
        for modality in ("image", "video"):
            encode: Any = getattr(self.network.base_model, f"get_{modality}_features", None)
            names = [name for name in inspect.signature(encode).parameters if name in tensors] if encode else []
            if not any(name.startswith("pixel_values") for name in names):
                continue
            if modality not in encoded:
                try:
                    encoded[modality] = encode(**{name: tensors[name] for name in names}, return_dict=True)
                except torch.OutOfMemoryError:
                    raise self._out_of_memory() from None
            # The sizes of the grids also give the tokens their positions.
            rest = {name: value for name, value in rest.items() if name not in names or "grid" in name}
        if media_key:
            self._last_media = media_key, encoded
        can_share = (
            not self.network.config.is_encoder_decoder
            and all(isinstance(value, torch.Tensor) and value.ndim in (1, 2) for value in rest.values())
            and all(_has_only_features(output) for output in encoded.values())
        )
        return Prompt(rest, encoded, bool(media_key), can_share)

    @torch.inference_mode()
    def _generate(self, prompts: Sequence[Prompt], decodings: Sequence[Decoding]) -> list[Completion]:
        lengths = [len(prompt.ids) for prompt in prompts]
        caps = [
            min(own.max_tokens or self._context, self._context - length)
            for own, length in zip(decodings, lengths, strict=True)
        ]
        rows = [replace(own, max_tokens=cap) for own, cap in zip(decodings, caps, strict=True)]
        # The decoder of an encoder-decoder starts from one token of its own.
        picker = TokenPicker(rows, [1] if self.network.config.is_encoder_decoder else lengths, self._device)
        written = self.network.generate(
            **_joined(prompts, self._padding),
            max_new_tokens=max(caps),
            eos_token_id=self._ends or None,
            pad_token_id=self._padding,
            logits_processor=[picker],
            stopping_criteria=StoppingCriteriaList([picker.has_reached_cap]),
            do_sample=False,  # these three leave the choice to the picker
            num_beams=1,
            repetition_penalty=1.0,
            disable_compile=True,
        )
        return [self._completion(ids[:cap]) for ids, cap in zip(written[:, picker.start :].tolist(), caps, strict=True)]

    def _completion(self, ids: list[int]) -> Completion:
        end = next((place for place, token in enumerate(ids) if token in self._ends), None)
        return Completion(ids[:end], is_cut_off=end is None)

    def _out_of_memory(self) -> OutOfDeviceMemory:
        return OutOfDeviceMemory(
            f"Even one request to the judge does not fit on {self._device_name}. {LESS_INPUT}, or take a smaller model."
        )


def _load(folder: Path, device: torch.device, device_name: str) -> tuple[Any, Any]:
    """The processor and the network. A GPU runs it in its checkpoint's precision, as a server would."""
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    if not (folder / "config.json").is_file():
        raise UserError(f"{folder}: the embedded judge needs a model folder that holds config.json.")
    with reading(folder):
        config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
        if type(config) not in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING:
            raise UserError(f"{folder}: a {config.model_type} model does not answer questions about images.")
        dtype = torch.float32 if device.type == "cpu" else config.dtype or config.get_text_config().dtype or "auto"
        if problem := memory_problem(_size_of(config, dtype), _free_memory(device), device_name):
            raise UserError(f"{folder}: {problem}.")
        processor = AutoProcessor.from_pretrained(folder, trust_remote_code=False)
        if not hasattr(processor, "tokenizer") or not processor.chat_template:
            raise UserError(f"{folder}: it has no processor with a chat template. Name the model's instruct version.")
        network, report = AutoModelForImageTextToText.from_pretrained(
            folder, dtype=dtype, output_loading_info=True, trust_remote_code=False
        )
        if missing := sorted(report["missing_keys"]):  # which transformers has filled with random weights
            raise UserError(f"{folder}: not the expected weights: it lacks {some_of(missing, 3)}.")
        return processor, network.eval().requires_grad_(False).to(device)


def _size_of(config: Any, dtype: Any) -> int:
    """In bytes. Where the config does not settle it, at the least that a weight can take."""
    with torch.device("meta"):
        count = AutoModelForImageTextToText.from_config(config, trust_remote_code=False).num_parameters()
    if getattr(config, "quantization_config", None):
        return count // 2
    return count * getattr(dtype, "itemsize", 2)


def _free_memory(device: torch.device) -> int:
    if device.type != "cuda":
        return free_main_memory()
    gc.collect()  # an earlier judge of this job may still hold some
    torch.cuda.empty_cache()
    return torch.cuda.mem_get_info(device)[0]


def _has_only_features(output: Any) -> bool:
    """And whether they are one tensor for each image or video, so that those of several prompts can be joined."""
    is_each_apart = isinstance(output.pooler_output, tuple | list)
    is_by_layer = isinstance(output.get("deepstack_features", [()])[0], tuple)
    return is_each_apart and is_by_layer and set(output.keys()) <= FEATURES | BY_PRODUCTS


def _joined(prompts: Sequence[Prompt], padding: int) -> dict[str, Any]:
    """The network's inputs for a batch."""
    if len(prompts) == 1:
        [only] = prompts
        return only.tensors | ({"mm_encoder_outputs": dict(only.encoded)} if only.encoded else {})
    longest = max(len(prompt.ids) for prompt in prompts)
    columns: dict[str, list[torch.Tensor]] = {}
    outputs: dict[str, list[Any]] = {}
    for prompt in prompts:
        shape = prompt.tensors["input_ids"].shape
        for name, value in prompt.tensors.items():
            fill = padding if name == "input_ids" else 0
            padded = (
                torch.nn.functional.pad(value, (longest - shape[1], 0), value=fill) if value.shape == shape else value
            )
            columns.setdefault(name, []).append(padded)
        for modality, output in prompt.encoded.items():
            outputs.setdefault(modality, []).append(output)
    encoded = {modality: _joined_features(each) for modality, each in outputs.items()}
    return {name: torch.cat(values) for name, values in columns.items()} | (
        {"mm_encoder_outputs": encoded} if encoded else {}
    )


def _joined_features(outputs: list[Any]) -> Any:
    fields: dict[str, Any] = {"pooler_output": tuple(each for output in outputs for each in output.pooler_output)}
    if "deepstack_features" in outputs[0]:
        layers = zip(*(output.deepstack_features for output in outputs), strict=True)
        fields["deepstack_features"] = [sum(layer, ()) for layer in layers]
    return type(outputs[0])(**fields)
