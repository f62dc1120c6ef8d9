FROM python:3.12-slim
WORKDIR /source
COPY requirements.txt .
RUN pip install --no-cache-dir -r requirements.txt
COPY . .
RUN pip install --no-cache-dir --no-deps . \
    && useradd --create-home lookalike \
    && install -d -o lookalike /data /cache

USER lookalike
WORKDIR /data
ENV LOOKALIKE_DATA=/data LOOKALIKE_CACHE=/cache/lookalike HF_HOME=/cache/huggingface
EXPOSE 8000
CMD ["lookalike", "serve", "--host", "0.0.0.0", "--no-browser"]
