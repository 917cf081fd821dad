"""Tiny random causal models, with tokenizers of the two usual kinds."""

import json
import re

import pytest
import tokenizers
import torch
import transformers
from tokenizers import decoders, models, pre_tokenizers, trainers

import wholeword


def save_pretrained(folder, tokenizer, kind="gpt2", reach=64):
    fast = transformers.PreTrainedTokenizerFast(tokenizer_object=tokenizer, bos_token="<s>", eos_token="<s>")
    sizes = {"vocab_size": len(fast), "hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2}
    sizes |= {"max_position_embeddings": reach, "initializer_range": 0.3, "bos_token_id": 0, "eos_token_id": 0}
    if kind == "mistral":
        sizes |= {"intermediate_size": 16, "num_key_value_heads": 2, "sliding_window": 8}
    torch.manual_seed(0)
    transformers.AutoModelForCausalLM.from_config(transformers.AutoConfig.for_model(kind, **sizes)).save_pretrained(
        folder
    )
    fast.save_pretrained(folder)
    return folder


def byte_level(text, size, alphabet=None):
    tokenizer = tokenizers.Tokenizer(models.BPE())
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    alphabet = pre_tokenizers.ByteLevel.alphabet() if alphabet is None else alphabet
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=["<s>"], initial_alphabet=alphabet, show_progress=False
    )
    tokenizer.train_from_iterator([text], trainer)
    return tokenizer


def sentence_piece(text):
    tokenizer = tokenizers.Tokenizer(models.BPE(byte_fallback=True))
    tokenizer.pre_tokenizer, tokenizer.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    trainer = trainers.BpeTrainer(vocab_size=200, special_tokens=["<s>"], show_progress=False)
    tokenizer.train_from_iterator(re.findall(r"\w+|\S", text), trainer)
    saved = tokenizer.get_vocab()
    merges = [tuple(pair) for pair in json.loads(tokenizer.to_str())["model"]["merges"]]
    saved |= {f"<0x{byte:02X}>": len(saved) + byte for byte in range(256)}
    tokenizer.model = models.BPE(saved, merges, byte_fallback=True)
    return tokenizer


@pytest.fixture(scope="session")
def folder(text, tmp_path_factory):
    return save_pretrained(tmp_path_factory.mktemp("gpt2"), byte_level(text + "Well... no?! " * 50, 420))


@pytest.fixture(scope="session")
def joined(model, folder):
    return wholeword.train(start_from=model, pretrained=folder)
